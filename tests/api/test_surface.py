"""What an importer, a type checker and a notebook see."""

import inspect
import re
import subprocess
import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient

import schemalint

ROOT = Path(__file__).parents[2]

PROGRAM = """
from pathlib import Path
import sqlalchemy
from sqlalchemy.orm import DeclarativeBase
import schemalint

class Base(DeclarativeBase): ...
class Frame:
    columns: list[str]

report: schemalint.Report = schemalint.audit([Base, {"t": Frame()}], task="a", config={})
first: schemalint.Finding = report.leaks[0]
schemalint.check(sqlalchemy.create_engine(""), select="post", config="a.toml").assert_clean()
study: schemalint.Study = schemalint.stress(Path("data"), conditions="full")
schemalint.check(3)  # wrong
schemalint.check({3: Frame()})  # wrong
schemalint.check("a.sql", taget="t.c")  # wrong
schemalint.check("a.sql", hops="2")  # wrong
schemalint.audti("a.sql")  # wrong
study.leaks  # wrong
"""


def python(*arguments):
    command = [sys.executable, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


def test_importing_loads_nothing_and_a_check_loads_no_data_library(shop):
    loaded = "print(*{name.partition('.')[0] for name in sys.modules})"
    assert "sqlglot" not in (bare := python("-c", f"import sys, schemalint; {loaded}").split())
    call = f"print(schemalint.check({str(shop / 'schema.sql')!r}, target='orders.returned'))"
    after = set(python("-c", f"import sys, schemalint; {call}; {loaded}").split())
    assert "schemalint" in bare
    assert "sqlglot" in after
    assert not after & {"duckdb", "numpy", "pandas", "pyarrow", "sqlalchemy", "torch"}


def test_every_name_is_there_and_help_shows_the_keywords():
    assert all(getattr(schemalint, name) for name in schemalint.__all__)
    assert set(schemalint.__all__) <= set(dir(schemalint))
    assert {"target", "config", "seed"} <= set(inspect.signature(schemalint.audit).parameters)


def test_mypy_finds_the_mistakes_in_a_program_and_nothing_else(tmp_path, monkeypatch):
    (tmp_path / "program.py").write_text(PROGRAM)
    monkeypatch.chdir(ROOT)  # for mypy's cache
    output = python("-m", "mypy", str(tmp_path / "program.py"))
    wrong = {str(n) for n, line in enumerate(PROGRAM.split("\n"), 1) if line.endswith("# wrong")}
    assert set(re.findall(r"program\.py:(\d+): error", output)) == wrong, output


def test_a_notebook_shows_results_with_their_names_as_text(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    Path("s.sql").write_text('CREATE TABLE t (at date, paid bool, "paid_at<script>" date)')
    cells = [
        "import schemalint; (report := schemalint.check('s.sql', target='t.paid'))",
        "schemalint.read_schema('s.sql')",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    for cell in NotebookClient(notebook, timeout=120).execute().cells:
        [output] = cell.outputs
        assert "paid_at&lt;script&gt;" in output.data["text/html"]
        assert "<script" not in output.data["text/html"]
        assert len(output.data["text/plain"]) < 80
