# ruff: noqa: E501  (one case to a line)
import gc

import pytest

from schemalint.errors import ConfigError, SourceError
from schemalint.model.schema import ValueKind
from schemalint.sources.ddl import read_ddl


@pytest.fixture
def read(tmp_path):
    def run(sql, dialect="postgres"):
        path = tmp_path / "schema.sql"
        path.write_text(sql, "utf-8")
        return read_ddl([path], dialect)

    return run


def outline(schema):
    """Each table as name(columns), a primary key marked *, then its foreign keys."""
    parts = []
    for table in schema.tables.values():
        columns = ",".join(name + "*" * (name in table.primary_key) for name in table.columns)
        parts.append(f"{table.name}({columns})")
        for key in table.foreign_keys:
            target = f"{key.references}.{'+'.join(key.referenced_columns)}"
            parts.append(f"{'+'.join(key.columns)}>{target}")
    return " ".join(parts)


U = "CREATE TABLE u (id int PRIMARY KEY);\n"
T = "CREATE TABLE t (a int);\n"
KEYED = U + "CREATE TABLE t (a int REFERENCES u, b int);\n"

# fmt: off
CASES = [
    ("postgres", "\ufeff\\restrict k\n" + T + "COPY t (a) FROM stdin;\nO'Hara\n\\.\n" + U, "t(a) u(id*)"),
    ("postgres", "/* a /* b */ ' */" + T + "INSERT INTO t VALUES (E'\\';', '\\');" + U, "t(a) u(id*)"),
    ("postgres", T + "CREATE FUNCTION f() RETURNS int AS $x$ DROP TABLE t; $x$;", "t(a)"),
    ("postgres", T + "-- +goose Down\nDROP TABLE t;", "t(a)"),
    ("postgres", T + "CREATE INDEX i ON ONLY t (a); DROP FUNCTION f, g; GRANT CREATE TABLE TO x;", "t(a)"),
    ("postgres", "CREATE TABLE @s.t (a int); CREATE TABLE ${s}.v (b int)", "t(a) v(b)"),
    ("postgres", "CREATE TABLE t (a cube, b int ARRAY NOT NULL, exclude int, key text)", "t(a,b,exclude,key)"),
    ("postgres", T + "CREATE SCHEMA s CREATE TABLE t (x int) CREATE TABLE b (y int);", "public.t(a) s.t(x) b(y)"),
    ("postgres", T + "CREATE TABLE c (b int) INHERITS (t); ALTER TABLE t ADD z int;", "t(a,z) c(a,b,z)"),
    ("postgres", T + "CREATE TABLE l (LIKE t); CREATE TABLE q AS SELECT a AS b FROM t;", "t(a) l(a) q(b)"),
    ("postgres", KEYED + "CREATE TABLE p (a int, b int); ALTER TABLE p ATTACH PARTITION t DEFAULT", "u(id*) t(a,b) p(a,b) a>u.id"),
    ("postgres", U + T + "ALTER TABLE t ADD COLUMN b int REFERENCES u ON DELETE SET NULL (b), ADD CHECK (b > 0)", "u(id*) t(a,b) b>u.id"),
    ("postgres", KEYED + "ALTER TABLE u RENAME TO v; ALTER TABLE v RENAME id TO k; ALTER TABLE v SET SCHEMA s", "t(a,b) a>v.k v(k*)"),
    ("postgres", KEYED + "ALTER TABLE t DROP CONSTRAINT t_a_fkey", "u(id*) t(a,b)"),
    ("postgres", KEYED + "ALTER TABLE t DROP a", "u(id*) t(b)"),
    ("postgres", KEYED + "CREATE VIEW v AS SELECT * FROM u; DROP TABLE u CASCADE", "t(a,b)"),
    ("postgres", T + "DROP TABLE IF EXISTS other.t; CREATE TEMP TABLE x (a int)", "t(a)"),
    ("postgres", "CREATE TABLE c (x int, y int, FOREIGN KEY (X, y) REFERENCES P); CREATE TABLE p (a int, b int, PRIMARY KEY (b, a))", "c(x,y) x+y>p.b+a p(a*,b*)"),
    ("postgres", "CREATE MATERIALIZED VIEW v AS SELECT * FROM t WITH NO DATA;" + T, "v(a) t(a)"),
    ("mysql", T + "/*!50001 CREATE DEFINER=`a`@`b` SQL SECURITY INVOKER VIEW v AS SELECT a FROM t */;", "t(a) v(a)"),
    ("mysql", T + "DELIMITER //\nCREATE PROCEDURE p() BEGIN DROP TABLE t; END //\nDELIMITER ;\nsource x ;\n" + U, "t(a) u(id*)"),
    ("mysql", "CREATE TABLE T (`key` int, KEY k (`key`(3))); # it's\n" + T + "RENAME TABLE t TO b", "T(key) b(a)"),
    ("mysql", "USE x;" + T + "USE y; DROP TABLE IF EXISTS t;" + T, "x.t(a) y.t(a)"),
    ("mysql", KEYED + "ALTER TABLE t DROP FOREIGN KEY t_ibfk_1, CHANGE b c text AFTER a", "u(id*) t(a,c)"),
    ("sqlite", "CREATE TABLE t (a, [b c] BLOB SUB_TYPE TEXT) STRICT", "t(a,b c)"),
    ("sqlite", KEYED + "CREATE TABLE n (id int PRIMARY KEY, z); DROP TABLE u; ALTER TABLE n RENAME TO u", "t(a,b) a>u.id u(id*,z)"),
    ("tsql", "CREATE TABLE [u] (id int ROWGUIDCOL, PRIMARY KEY CLUSTERED (id ASC)) ON [PRIMARY]\nGO\nCREATE TABLE t (a int)\nALTER TABLE t WITH NOCHECK ADD CONSTRAINT f FOREIGN KEY (a) REFERENCES dbo.u (id)\nGO", "u(id*) t(a) a>u.id"),
    ("tsql", T + "ALTER TABLE t ADD b int, c int; EXEC sp_rename 'dbo.t.a', 'z', 'COLUMN'", "t(z,b,c)"),
    ("oracle", "rem it's\nCREATE TABLE t (a NUMBER NOT NULL ENABLE) ORGANIZATION INDEX;\nBEGIN x; y; END;\n/\nALTER TABLE t ADD (b DATE, c DATE);", "t(a,b,c)"),
    ("postgres", "CREATE TABLE comment (id int PRIMARY KEY, up int REFERENCES comment)", "comment(id*,up) up>comment.id"),
    ("mysql", "CREATE TABLE t (a text, KEY k (a(3)), UNIQUE KEY j (a))", "t(a)"),
    ("sqlite", "CREATE VIEW v AS SELECT *, 1 AS z FROM t; CREATE VIEW w AS SELECT * FROM v;" + T, "v(a,z) w(a,z) t(a)"),
    ("bigquery", "CREATE TABLE `p.d.t` (a STRUCT<x INT64, y STRING>, b INT64)", "t(a,b)"),
    ("spark", "CREATE TABLE t (a MAP<STRING, INT>) USING DELTA PARTITIONED BY (d DATE)", "t(a,d)"),
    ("postgres", T + "\\set x 1\n\\copy t from 'it''s.csv'\nCOMMENT ON CONSTRAINT c ON t IS 'x'; ALTER TABLE t OWNER TO o;" + U, "t(a) u(id*)"),
    ("postgres", "-- migrate:down\nDROP TABLE t;\n-- migrate:up\n" + T, "t(a)"),
    ("postgres", "CREATE TABLE t (a bit varying(8)); CREATE TYPE e AS ENUM (); ALTER TABLE t ADD b e; DROP TYPE e CASCADE", "t(a)"),
    ("postgres", KEYED + "ALTER TABLE t RENAME CONSTRAINT t_a_fkey TO k; ALTER TABLE t DROP CONSTRAINT k", "u(id*) t(a,b)"),
    ("mysql", "USE mysql;" + U + "USE shop;" + T, "t(a)"),
    ("sqlite", T + "CREATE TRIGGER g AFTER INSERT ON t BEGIN UPDATE t SET a = CASE WHEN a THEN 1 END; DELETE FROM t; END;" + U, "t(a) u(id*)"),
    ("tsql", ":setvar x 1\nCREATE TABLE t (x xml(CONTENT dbo.c)) ON [PRIMARY] TEXTIMAGE_ON [PRIMARY]\nGO\nCREATE TABLE $(s).v (b int)", "t(x) v(b)"),
    ("oracle", U + "CREATE TABLE t (a NUMBER CONSTRAINT f REFERENCES u ENABLE) PCTFREE 10\n/\nALTER TABLE t MODIFY (a NOT NULL ENABLE);", "u(id*) t(a) a>u.id"),
    ("snowflake", "USE SCHEMA s; CREATE OR REPLACE TRANSIENT TABLE @x.t (a NUMBER AUTOINCREMENT START 1, v VARIANT) CLUSTER BY (a); // it's\nCREATE TABLE c CLONE @x.t", "t(a,v) c(a,v)"),
    ("redshift", U + "CREATE TABLE t (a int ENCODE az64 REFERENCES u, b int IDENTITY(0, 1)) DISTKEY (a) COMPOUND SORTKEY (a, b); CREATE VIEW v AS SELECT a FROM t WITH NO SCHEMA BINDING", "u(id*) t(a,b) a>u.id v(a)"),
    ("bigquery", "CREATE TABLE d.u (id INT64, PRIMARY KEY (id) NOT ENFORCED); CREATE TABLE d.t (a INT64 REFERENCES d.u (id) NOT ENFORCED, d DATE) PARTITION BY d OPTIONS (description = 'x')", "u(id*) t(a,d) a>u.id"),
    ("spark", "CREATE TABLE ${db}.t USING DELTA AS SELECT CAST(NULL AS int) AS a WHERE 1 = 0; ALTER TABLE ${db}.t ADD COLUMNS (b STRING COMMENT 'x')", "t(a,b)"),
    ("duckdb", U + "CREATE MACRO m(x) AS x + 1; CREATE TABLE t (a int REFERENCES u (id), s STRUCT(x int, y int), l int[]); CREATE TABLE q AS FROM t", "u(id*) t(a,s,l) a>u.id q(a,s,l)"),
]
# fmt: on


@pytest.mark.parametrize(("dialect", "sql", "expected"), CASES)
def test_reads_without_loss(read, dialect, sql, expected):
    schema = read(sql, dialect)
    assert (outline(schema), schema.skipped) == (expected, [])


def test_column_details(read):
    schema = read(
        "CREATE TABLE t (\n"
        "  a numeric(9, 2) DEFAULT 0 NOT NULL, -- it's net\n"
        "  b date, c text DEFAULT '--' -- last\n"
        ");\n"
        "COMMENT ON COLUMN public.t.b IS 'the ''day''';"
        "ALTER TABLE t ALTER b TYPE timestamptz USING b, ALTER b SET NOT NULL;"
    )
    a, b, c = schema.tables["t"].columns.values()
    assert (a.declared_type, a.default, a.nullable) == ("numeric(9, 2)", "0", False)
    assert (b.kind, b.nullable) == (ValueKind.TIMESTAMP, False)
    assert (c.default, c.nullable) == ("'--'", True)
    assert [a.comment, b.comment, c.comment] == ["it's net", "the 'day'", "last"]
    assert (c.location.line, c.location.column) == (3, 11)


@pytest.mark.parametrize(
    ("dialect", "definition"),
    [
        ("postgres", "int GENERATED ALWAYS AS (a * 2) VIRTUAL"),
        ("postgres", "int GENERATED ALWAYS AS (a * 2)"),
        ("mysql", "int AS (a * 2) STORED COMMENT 'x'"),
        ("tsql", "AS CASE WHEN a IS NOT NULL THEN 1 END PERSISTED"),
    ],
)
def test_generated_column(read, dialect, definition):
    sql = f"CREATE TABLE t (b {definition}, a int, c int GENERATED BY DEFAULT AS IDENTITY)"
    (found,) = read(sql, dialect).derivations
    assert (str(found.column), *map(str, found.inputs)) == ("t.b", "t.a")


@pytest.mark.parametrize(
    ("query", "inputs", "aggregates"),
    [
        ("SELECT a + b FROM t", "t.a t.z", None),
        ("SELECT count(*) FROM (t x JOIN u ON x.a = u.id) GROUP BY id", "", "t"),
        ("WITH w (s) AS (SELECT sum(b) FROM t) SELECT w.s FROM u, w", "t.z", "t"),
        ("SELECT EXISTS (SELECT 1 FROM t WHERE a = id) FROM u", "t.a u.id", "t"),
        ("SELECT b FROM t UNION SELECT id FROM u", "t.z u.id", None),
        ("SELECT sum(b) OVER (ORDER BY a) FROM t", "t.a t.z", None),
    ],
)
def test_view_lineage_survives_a_rename(read, query, inputs, aggregates):
    schema = read(f"{KEYED}CREATE VIEW v (c) AS {query}; ALTER TABLE t RENAME b TO z")
    (found,) = schema.derivations
    assert (sorted(map(str, found.inputs)), found.aggregates) == (inputs.split(), aggregates)


@pytest.mark.parametrize(
    "statement",
    [
        "DO $$ BEGIN ALTER TABLE t ADD b int; END $$",
        "CRATE TABLE b (x int)",
        "CREATE TABLE b (x int",
        "CREATE TABLE b (x int REFERENCES auth.t (a))",
        "CREATE VIEW v AS SELECT FROM WHERE (",
        "CREATE VIEW v AS SELECT a FROM gone",
        "ALTER TABLE gone ADD a int",
        "ALTER TABLE t FROBNICATE a",
        "INSERT INTO t VALUES ('open",
        "SELECT a INTO b FROM t",
        "CREATE TRIGGER g AFTER INSERT ON t EXECUTE FUNCTION elsewhere()",
        "PREPARE s FROM @ddl",
    ],
)
def test_what_is_not_understood_is_reported(read, statement):
    schema = read(f"{T}{statement};\n{U}")
    assert {"t", "u"} <= set(schema.tables)
    assert [skipped.what.rpartition("/")[2] for skipped in schema.skipped] == ["schema.sql:2"]


@pytest.mark.parametrize(
    ("dialect", "column"),
    [
        ("postgres", "a int -- not `AUTO_INCREMENT`\n"),
        ("mysql", "a int AUTO_INCREMENT"),
        ("sqlite", "a INTEGER PRIMARY KEY AUTOINCREMENT"),
        ("tsql", "a datetime2"),
        ("oracle", "a VARCHAR2(3)"),
        ("snowflake", "a TIMESTAMP_NTZ"),
        ("bigquery", "a INT64"),
    ],
)
def test_dialect_is_worked_out(read, dialect, column):
    schema = read(f"CREATE TABLE t ({column})", None)
    assert (schema.dialect, schema.dialect_inferred) == (dialect, True)


def test_files_apply_in_the_order_given(tmp_path):
    (tmp_path / "b.sql").write_text(T)
    (tmp_path / "a.sql").write_text("ALTER TABLE t ADD b int")
    assert outline(read_ddl([tmp_path / "b.sql", tmp_path / "a.sql"], "postgresql")) == "t(a,b)"
    assert gc.isenabled()


def test_bad_input(read, tmp_path):
    with pytest.raises(ConfigError, match="Did you mean postgres"):
        read(T, "postgers")
    with pytest.raises(SourceError, match="No table was read"):
        read("SELECT 1")
    with pytest.raises(SourceError, match="Could not read"):
        read_ddl([tmp_path / "missing.sql"], None)


@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_chooses_the_codec(tmp_path, codec):
    path = tmp_path / "a.sql"
    path.write_bytes("\ufeffCREATE TABLE é (a int)\r\nGO\r\nCREATE TABLE b (y int)".encode(codec))
    assert outline(read_ddl([path], None)) == "é(a) b(y)"


def test_a_key_lifted_from_partitions_is_one_inferred_key(read):
    parts = "".join(
        f"CREATE TABLE p{n} PARTITION OF t FOR VALUES IN ({n}); ALTER TABLE p{n} ADD FOREIGN KEY (a) REFERENCES u;"
        for n in (1, 2)
    )
    assert [key.inferred for key in read(U + T + parts).tables["t"].foreign_keys] == [True]


@pytest.mark.parametrize(
    ("dialect", "sql", "choices"),
    [
        ("mysql", "CREATE TABLE t (a enum('x', 'it''s'))", ("x", "it's")),
        ("postgres", "CREATE TYPE s.e AS ENUM ('x'); CREATE TABLE t (a s.e); ALTER TYPE s.e ADD VALUE 'y'", ("x", "y")),
        ("postgres", "CREATE TABLE t (a text CHECK (a IS NULL OR a IN ('x', 'y')))", ("x", "y")),
        ("postgres", "CREATE TABLE t (a text, CHECK (((a)::text = ANY ((ARRAY['x'::character varying, 'y'::character varying])::text[]))))", ("x", "y")),
        ("tsql", "CREATE TABLE t (a text, CHECK ([a] = N'x' OR [a] = N'y'))", ("x", "y")),
        ("postgres", "CREATE TABLE t (a text CHECK (a NOT IN ('x')))", ()),
        ("postgres", "CREATE TABLE t (a text CHECK (length(a) IN (2, 3)))", ()),
        ("postgres", "CREATE TABLE t (a text CHECK (a IN ('x'))); ALTER TABLE t DROP CONSTRAINT t_a_check", ()),
    ],
)  # fmt: skip
def test_choices(read, dialect, sql, choices):
    assert read(sql, dialect).tables["t"].columns["a"].choices == choices


def test_directives(read):
    schema = read(
        "-- schemalint: above table\n"
        "CREATE TABLE t ( -- schemalint: beside table\n"
        "  a int, -- net -- schemalint: beside a\n"
        "  -- schemalint: above b\n"
        "  b text DEFAULT '-- schemalint: text',\n"
        "  c int, d int /* schemalint: beside d */,\n"
        "  gone int -- schemalint: dropped\n"
        ");\n"
        "CREATE TABLE u (x int); -- schemalint: beside u\n"
        "COMMENT ON COLUMN t.c IS 'schemalint: comment on c';\n"
        "-- schemalint: above e\n"
        "ALTER TABLE t\n ADD e int;\n"
        "ALTER TABLE t DROP gone; ALTER TABLE t RENAME a TO z;\n"
        "-- schemalint: stray\n"
    )
    assert {found.text: (found.table, found.column) for found in schema.directives} == {
        "above table": ("t", None),
        "beside table": ("t", None),
        "beside a": ("t", "z"),
        "above b": ("t", "b"),
        "beside d": ("t", "d"),
        "beside u": ("u", None),
        "comment on c": ("t", "c"),
        "above e": ("t", "e"),
    }
    table = schema.tables["t"]
    assert [column.comment for column in table.columns.values()] == ["net", "", "", "", ""]
    assert table.comment == ""
    assert [skipped.what.rpartition(":")[2] for skipped in schema.skipped] == ["15"]


def test_tsql_descriptions_are_comments(read):
    call = "EXEC sys.sp_addextendedproperty N'MS_Description', N'it''s net', N'SCHEMA', [dbo], N'TABLE', [t], N'COLUMN', [a]"
    assert read(T + call, "tsql").tables["t"].columns["a"].comment == "it's net"


def test_many_half_closed_comments_are_refused(tmp_path):
    path = tmp_path / "schema.sql"
    path.write_text("/* a /* b */ CREATE TABLE t (a int);\n" * 200)
    with pytest.raises(SourceError, match="never closed"):
        read_ddl([path], "postgres")
    assert list(read_ddl([path], "mysql").tables) == ["t"]
