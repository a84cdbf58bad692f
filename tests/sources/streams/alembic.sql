BEGIN;

CREATE TABLE alembic_version (
    version_num VARCHAR(32) NOT NULL, 
    CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);

-- Running upgrade  -> a1

CREATE TABLE buyer (
    id SERIAL NOT NULL, 
    PRIMARY KEY (id)
);

CREATE TYPE state AS ENUM ('open', 'paid');

CREATE TABLE sale (
    id SERIAL NOT NULL, 
    state state, 
    PRIMARY KEY (id)
);

ALTER TABLE sale ADD COLUMN who INTEGER;

ALTER TABLE sale ADD FOREIGN KEY(who) REFERENCES buyer (id);

ALTER TABLE sale ALTER COLUMN who SET NOT NULL;

ALTER TABLE sale RENAME who TO buyer_id;

INSERT INTO alembic_version (version_num) VALUES ('a1') RETURNING alembic_version.version_num;

COMMIT;

