import sys
from pathlib import Path

import pytest

from schemalint import api
from schemalint.errors import SourceError
from schemalint.model.schema import Mechanism, ValueKind
from schemalint.sources import read_sources

BASE = """\
from datetime import datetime
from sqlalchemy import *
from sqlalchemy.dialects import mysql, postgresql
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column
class Base(DeclarativeBase): pass
class Stamped:
    touched: Mapped[datetime] = mapped_column(onupdate=func.now(), server_default=func.now())
"""
MODELS = """\
from .base import *
print("connecting")
class Loan(Stamped, Base):
    __tablename__ = "loans"
    __table_args__ = (CheckConstraint("waived <= fine"), {"comment": "Books out"})
    id: Mapped[int] = mapped_column(primary_key=True)
    reader: Mapped[int] = mapped_column("reader ref", ForeignKey("desk.readers.id"))
    fine: Mapped[float | None] = mapped_column(comment="In pounds")
    waived: Mapped[float]  # schemalint: ignore[post-timestamp] set once
    twice = mapped_column(Float, Computed("fine * 2"))
    state = mapped_column(Enum("out", "back"), default="out")
    extra = mapped_column(postgresql.JSONB)
    small = mapped_column(mysql.TINYINT)
    lost = mapped_column(Integer, ForeignKey("gone.id"))
readers = Table("readers", Base.metadata,
    Column("id", Integer, primary_key=True), schema="desk")
"""


@pytest.fixture(autouse=True)
def package(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("lending").mkdir()
    Path("lending/base.py").write_text(BASE)
    Path("lending/models.py").write_text(MODELS)


def read(spec="lending.models:Base"):
    return read_sources([spec], None).schema


@pytest.mark.parametrize("name", ["Base", "Base.metadata", "Loan"])
def test_tables_and_keys(name):
    schema = read(f"lending.models:{name}")
    loans = schema.tables["loans"]
    assert (loans.primary_key, loans.comment) == (("id",), "Books out")
    assert [(k.columns, k.references) for k in loans.foreign_keys] == [(("reader ref",), "readers")]
    fine, state = loans.columns["fine"], loans.columns["state"]
    assert (fine.kind, fine.nullable, fine.comment) == (ValueKind.DECIMAL, True, "In pounds")
    assert (state.choices, state.default) == (("out", "back"), "'out'")
    assert loans.columns["small"].kind is ValueKind.INTEGER
    assert [skipped.what for skipped in schema.skipped] == ["lending/models.py:14"]


def test_places():
    schema = read()
    names = ("loans.reader ref", "loans.touched", "readers.id")
    assert [str(schema.column(schema.find_column(name)).location) for name in names] == [
        "lending/models.py:7:5",
        "lending/base.py:7:5",
        "lending/models.py:16:5",
    ]
    assert [directive[:3] for directive in schema.directives] == [
        ("loans", "waived", "ignore[post-timestamp] set once")
    ]


def test_lineage():
    found = {(d.column.column, d.mechanism, d.rewrites) for d in read().derivations}
    assert ("twice", Mechanism.GENERATED, False) in found
    assert ("touched", Mechanism.ON_UPDATE, True) in found
    assert ("waived", Mechanism.CHECK, False) in found


def test_configured_models_are_imported_from_the_configs_folder(tmp_path, monkeypatch):
    Path("schemalint.toml").write_text('version = 1\nsources = ["lending.models:Base"]')
    monkeypatch.chdir("lending")
    report = api.check([], target="loans.fine", config="../schemalint.toml")
    assert "loans.twice" in {str(ref) for f in report.findings for ref in f.columns}


def test_reading_leaves_no_trace(capsys):
    path = sys.path[:]
    read()
    Path("lending/models.py").write_text(MODELS.replace("extra", "other"))
    assert "other" in read().tables["loans"].columns
    assert (sys.path, capsys.readouterr().out, list(Path().rglob("*.pyc"))) == (path, "", [])


@pytest.mark.parametrize(
    ("code", "spec", "message"),
    [
        ("", "absent:Base", "No module named 'absent'"),
        ("raise SystemExit(0)", "broken:Base", "SystemExit"),
        ("def (", "broken:Base", "SyntaxError"),
        ("raise OSError('db://me:hunter2@db')", "broken:Base", r"me:\*\*\*@"),
        ("", "broken:Base", "has no Base"),
        ("", "broken.py:Base", "names a file"),
        ("Base = 1", "broken:Base", "holds no SQLAlchemy"),
        ("", "lending.base:Base", "has no tables"),
    ],
)
def test_errors(code, spec, message):
    Path("broken.py").write_text(code)
    with pytest.raises(SourceError, match=message):
        read(spec)
