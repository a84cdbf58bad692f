CREATE TABLE t200 (
    k int PRIMARY KEY,
    c01 varchar(9) COMMENT 'Machine model',
    c02 int COMMENT 'Rated capacity, units per hour',
    c03 date COMMENT 'Installation date',
    c04 decimal(5,2) COMMENT 'Scrap share over all batches, recomputed nightly',
    c05 datetime COMMENT 'Date of last service'
);

CREATE TABLE t100 (
    k int PRIMARY KEY,
    m int NOT NULL REFERENCES t200 (k),
    c01 datetime NOT NULL COMMENT 'Row creation time',
    c02 int COMMENT 'Planned quantity',
    c03 datetime COMMENT 'Expected completion time',
    c04 int COMMENT 'Rejected units in the previous batch',
    c05 datetime COMMENT 'Completion time',
    c06 int COMMENT 'Filled in by the lab after the batch has run',
    c07 varchar(9) COMMENT 'Machine status at the time of the start; never updated',
    c08 decimal(5,2) COMMENT 'Ambient humidity',
    c09 int COMMENT 'Scrapped units',
    c10 int GENERATED ALWAYS AS (c09 * 100 / c02) STORED,
    c11 int GENERATED ALWAYS AS (c02 * 2) STORED,
    c12 timestamp NULL ON UPDATE CURRENT_TIMESTAMP
);
