# ruff: noqa: E501  (one case to a line)
import pytest

from schemalint.sources.ddl import read_ddl

TABLES = """
CREATE TABLE u (id int PRIMARY KEY, n int, seen date);
CREATE TABLE t (id int PRIMARY KEY, uid int, a int, b int, s varchar(9));
"""


@pytest.fixture
def read(tmp_path):
    def run(sql, dialect="postgres"):
        path = tmp_path / "schema.sql"
        path.write_text(TABLES + sql, "utf-8")
        return read_ddl([path], dialect)

    return run


def outline(schema):
    """column<inputs, then ! if it is rewritten and #table if it folds that table's rows."""
    return " ".join(
        sorted(
            f"{d.column}<{','.join(sorted(map(str, d.inputs)))}"
            + "!" * d.rewrites
            + (f"#{d.aggregates}" if d.aggregates else "")
            for d in schema.derivations
        )
    )


def function(body, name="f()", declare=""):
    return f"CREATE OR REPLACE FUNCTION {name} RETURNS trigger LANGUAGE plpgsql AS $$ {declare} BEGIN {body} RETURN NEW; END $$;\n"


def trigger(body, events="AFTER INSERT", when="", declare=""):
    return f"{function(body, declare=declare)}CREATE TRIGGER g {events} ON t FOR EACH ROW {when} EXECUTE FUNCTION f();\n"


BUMP = "UPDATE u SET n = n + 1 WHERE id = NEW.uid;"
COUNTER = "u.n<t.uid!#t"
BOTH = "BEFORE INSERT OR UPDATE"

# fmt: off
CASES = [
    ("postgres", trigger(BUMP), COUNTER),
    ("postgres", trigger("UPDATE u x SET seen = now() WHERE x.id = NEW.uid RETURNING n INTO v;"), "u.seen<t.uid!"),
    ("postgres", trigger("UPDATE u SET n = (SELECT sum(a) FROM t WHERE uid = u.id);"), "u.n<t.a,t.uid!#t"),
    ("postgres", trigger("WITH w AS (SELECT uid, max(b) m FROM t GROUP BY 1) UPDATE u SET n = m FROM w;"), "u.n<t.b!#t"),
    ("postgres", trigger("SELECT count(*) INTO v FROM t WHERE a > 0; UPDATE u SET n = v;", declare="DECLARE v int;"), "u.n<t.a!#t"),
    ("postgres", trigger("UPDATE u SET (n, seen) = (v, now());", declare="DECLARE v int := NEW.b;"), "u.n<t.b! u.seen<!"),
    ("postgres", trigger("FOR r IN SELECT a, b FROM t LOOP UPDATE u SET n = r.b; END LOOP;"), "u.n<t.b!"),
    ("postgres", trigger("INSERT INTO u (id, n) VALUES (1, 1) ON CONFLICT (id) DO UPDATE SET n = u.n + excluded.n;"), "u.n<!#t"),
    ("postgres", trigger("INSERT INTO u (id, n) VALUES (1, NEW.a);"), "u.n<t.a"),
    ("postgres", trigger("MERGE INTO u USING t ON u.id = t.uid WHEN MATCHED THEN UPDATE SET n = t.a;"), "u.n<t.a!"),
    ("postgres", trigger("NEW.b = now();", "BEFORE UPDATE"), "t.b<!"),
    ("postgres", trigger("NEW.b := now();", "BEFORE INSERT"), ""),
    ("postgres", trigger("NEW.b := NEW.a * 2;", BOTH), "t.b<t.a"),
    ("postgres", trigger("NEW.s := lower(NEW.s); NEW.a := OLD.a;", BOTH), ""),
    ("postgres", trigger("NEW.b := OLD.b + 1;", "BEFORE UPDATE"), "t.b<!"),
    ("postgres", trigger("IF TG_OP = 'INSERT' THEN NEW.a := now(); ELSE NEW.b := now(); END IF;", BOTH), "t.b<!"),
    ("postgres", trigger("IF NEW.s = 'x' THEN NEW.a := 1; END IF; NEW.b := 1;", BOTH), "t.a<t.s! t.b<!"),
    ("postgres", trigger("IF NEW.s <> 'x' THEN RETURN NEW; END IF; NEW.b := 1;", BOTH), "t.b<t.s!"),
    ("postgres", trigger("NEW.b := 1;", "BEFORE UPDATE OF a", "WHEN (NEW.s = 'x')"), "t.b<t.a,t.s!"),
    ("postgres", trigger("RAISE NOTICE 'UPDATE u SET n = 1'; PERFORM 1 FROM u FOR UPDATE; -- NEW.a := 1;\n"), ""),
    ("postgres", function("PERFORM i(k);", "h(k int)") + function("UPDATE u SET n = p; PERFORM h(p);", "i(p int)") + trigger("PERFORM h(NEW.a);"), "u.n<t.a!"),
    ("postgres", "CREATE FUNCTION c(k int) RETURNS int AS 'SELECT count(*) FROM t WHERE s = ''x''' LANGUAGE sql;" + trigger("UPDATE u SET n = c(1);"), "u.n<t.s!#t"),
    ("postgres", function(BUMP), ""),
    ("postgres", trigger(BUMP) + "DROP TRIGGER g ON t;", ""),
    ("postgres", trigger(BUMP) + "DROP TRIGGER IF EXISTS g ON u;", COUNTER),
    ("postgres", trigger(BUMP) + "ALTER TRIGGER g ON t RENAME TO k; DROP TRIGGER k ON t;", ""),
    ("postgres", trigger(BUMP) + "DROP FUNCTION f CASCADE;" + function(BUMP), ""),
    ("postgres", trigger(BUMP) + function("UPDATE u SET seen = now();"), "u.seen<!"),
    ("postgres", trigger(BUMP) + "ALTER FUNCTION f() RENAME TO k;" + function(""), COUNTER),
    ("postgres", trigger(BUMP) + "ALTER TABLE u DROP n;", ""),
    ("postgres", trigger(BUMP) + "DROP TABLE t;", ""),
    ("postgres", "CREATE TRIGGER g BEFORE UPDATE ON u FOR EACH ROW EXECUTE PROCEDURE extensions.moddatetime(seen);", "u.seen<!"),
    ("postgres", f"CREATE RULE r AS ON INSERT TO t DO ALSO {BUMP}", COUNTER),
    ("postgres", "ALTER TABLE t ADD CHECK ((s = 'x') = (a IS NULL) AND b > 0); ALTER TABLE t RENAME a TO z;", "t.s<t.z t.z<t.s"),
    ("postgres", "ALTER TABLE t ADD CHECK (a < b); ALTER TABLE t DROP CONSTRAINT t_check;", ""),
    ("sqlite", f"CREATE TRIGGER g AFTER INSERT ON t BEGIN {BUMP} END; ALTER TABLE u RENAME TO v; ALTER TABLE v RENAME n TO m;", "v.m<t.uid!#t"),
    ("sqlite", "CREATE TRIGGER g AFTER INSERT ON u BEGIN UPDATE u SET seen = date('now') WHERE rowid = new.rowid; END;", ""),
    ("sqlite", "CREATE TRIGGER g AFTER UPDATE ON t WHEN new.s = 'x' BEGIN UPDATE t SET b = 1 WHERE id = new.id; END;", "t.b<t.s!"),
    ("sqlite", "CREATE TRIGGER g AFTER INSERT ON t BEGIN UPDATE t SET b = b + 1 WHERE id = new.uid; END;", "t.b<t.uid!#t"),
    ("mysql", f"CREATE TRIGGER g AFTER INSERT ON t FOR EACH ROW {BUMP}", COUNTER),
    ("mysql", "CREATE TRIGGER g BEFORE UPDATE ON t FOR EACH ROW SET NEW.a = now(), NEW.b = OLD.s;", "t.a<! t.b<t.s!"),
    ("mysql", "DELIMITER ;;\nCREATE PROCEDURE p(IN k int) BEGIN INSERT INTO u (id) VALUES (1) ON DUPLICATE KEY UPDATE n = n + k; END;;\n/*!50003 CREATE*/ /*!50003 TRIGGER g AFTER INSERT ON t FOR EACH ROW BEGIN IF (NEW.b > 0) THEN CALL p(NEW.a); END IF; END */;;", "u.id<t.b u.n<t.a,t.b!#t"),
    ("mysql", "ALTER TABLE u MODIFY seen timestamp DEFAULT now() ON UPDATE CURRENT_TIMESTAMP(3), ADD k int REFERENCES t (id) ON UPDATE CASCADE;", "u.seen<!"),
    ("mysql", "ALTER TABLE u MODIFY seen timestamp ON UPDATE now(); ALTER TABLE u MODIFY seen date;", ""),
    ("tsql", "GO\nCREATE TRIGGER g ON t AFTER INSERT AS BEGIN SET NOCOUNT ON\nIF UPDATE(s) BEGIN UPDATE x SET x.n += i.a FROM u x JOIN inserted i ON i.uid = x.id END\nUPDATE u SET seen = GETDATE() END\nGO", "u.n<t.a,t.s!#t u.seen<!"),
    ("tsql", "GO\nCREATE TRIGGER g ON t FOR UPDATE AS DECLARE @v int\nSELECT @v = a FROM inserted\nUPDATE u SET n = @v\nGO", "u.n<t.a!"),
    ("oracle", "CREATE OR REPLACE TRIGGER g BEFORE INSERT OR UPDATE ON t REFERENCING NEW AS r FOR EACH ROW BEGIN IF INSERTING THEN SELECT q.nextval INTO :r.id FROM dual; END IF; :r.b := SYSDATE; UPDATE u SET n = n + :r.a; END;\n/\n", "t.b<! u.n<t.a!#t"),
]
# fmt: on


@pytest.mark.parametrize(("dialect", "sql", "expected"), CASES, ids=range(len(CASES)))
def test_lineage(read, dialect, sql, expected):
    schema = read(sql, dialect)
    assert (outline(schema), schema.skipped) == (expected, [])


@pytest.mark.parametrize(
    "step", ["EXECUTE 'UPDATE ' || x || ' SET n = 1';", "UPDATE u SET n = = 1;", "PERFORM py(1);"]
)
def test_what_cannot_be_read_is_reported_and_the_rest_is_kept(read, step):
    python = "CREATE FUNCTION py(x int) RETURNS int AS $$ pass $$ LANGUAGE plpython3u;"
    schema = read(python + trigger(f"{step}\n{BUMP}"))
    (skipped,) = schema.skipped
    assert skipped.what.endswith(":4")
    assert "not fully read" in skipped.why
    assert (outline(schema), schema.derivations[0].location.line) == (COUNTER, 5)
