import pytest

from schemalint.sources.value_kinds import value_kind

TYPES = {
    "integer": "INT;bigserial;UHUGEINT;INT64;int(11) unsigned;UNSIGNED BIG INT;NUMBER(10,0);[int]",
    "decimal": "NUMERIC(10, 2);double precision;FLOAT64;money;NUMBER;BINARY_DOUBLE",
    "boolean": "BOOLEAN;bit;tinyint(1)",
    "text": "character varying(5);VARCHAR2(9 CHAR);[nvarchar](max);ENUM('a[]', '<');uuid;STRING",
    "date": "DATE",
    "timestamp": "timestamp(3) with time zone;TIMESTAMP_NS;[datetime2](7);datetimeoffset",
    "other": ";TIME;interval;point;INTEGER[];FLOAT[3];int ARRAY;STRUCT(a INT);bit(8);int4range",
}


@pytest.mark.parametrize(
    ("declared", "kind"), [(name, kind) for kind in TYPES for name in TYPES[kind].split(";")]
)
def test_kind_of_declared_type(declared, kind):
    assert value_kind(declared) == kind
