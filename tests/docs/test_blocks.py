"""Each page is followed in a scratch copy of the examples. reader.py says what a block must do."""

import os
import re
import runpy
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from schemalint.cli import main
from schemalint.errors import ConfigError
from tests.docs.pages import PAGES, ROOT, Block, blocks
from tests.docs.reader import Reader, commands
from tests.html.conftest import program

NOT_FOLLOWED = {
    "docs/benchmarks.md": "its scripts need a corpus, other tools or minutes",
    "docs/rules.md": "tests/rules/test_manuals.py runs its examples",
}
FOLLOWED = [page for page in PAGES if page not in NOT_FOLLOWED and any(blocks(page))]


@pytest.fixture
def clone(tmp_path, monkeypatch):
    folder = tmp_path / "schemalint"
    ignored = shutil.ignore_patterns("data", "fixed", "__pycache__")
    shutil.copytree(ROOT / "examples", folder / "examples", ignore=ignored)
    monkeypatch.chdir(folder)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    (tmp_path / "gitconfig").write_text("[user]\nname = test\nemail = test@example.invalid\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    return folder


@pytest.mark.parametrize("page", FOLLOWED)
def test_a_reader_can_follow_the_page(page, clone):
    if Path(page).parent == Path("docs"):  # a reference takes the shop's rows as given
        runpy.run_path("examples/shop/build.py")["build"](clone / "examples/shop/data")
    reader = Reader()
    for block in blocks(page):
        if "| dot " in block.text:
            program("dot")
        if not block.why_not_run:
            print(block.place)
            reader.follow(block)


def unrun_commands():
    for page in PAGES:
        for block in blocks(page):
            if block.language in ("sh", "yaml") and (block.why_not_run or page in NOT_FOLLOWED):
                yield from commands(block.text)


def test_what_is_not_run_is_a_valid_command():
    found = re.findall(r"(?m)(?:^|run: |\| )schemalint ([^|>\n]+)", "\n".join(unrun_commands()))
    assert found
    for name, *arguments in (shlex.split(line, comments=True) for line in found):
        main.commands[name].make_context(name, arguments)


def test_the_scripts_that_the_pages_name_exist():
    text = "\n".join((ROOT / page).read_text(encoding="utf-8") for page in PAGES)
    scripts = re.findall(r"python ((?:benchmarks|docs|examples)/\S+\.py)", text)
    scripts += [f"benchmarks/{name}.py" for name in re.findall(r"-m benchmarks\.(\w+)", text)]
    assert scripts
    assert [script for script in scripts if not (ROOT / script).is_file()] == []


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("sh", "schemalint check examples/shop/schema.sql --target orders.returned"),
        ("sh", "schemalint explain  # exits 1"),
        ("sh", "schemalint explain no-such-rule | cat"),
        ("text", "Found 1 leak"),
        ("text", "score 0.80"),
        ("toml", 'known = ["orders.no_such_column"]'),
        ("console", "$ schemalint explain"),
    ],
)
def test_a_wrong_block_is_noticed(language, text, clone):
    reader = Reader()
    reader.follow(Block("", "sh", "echo score 0.70", None, None))
    reader.follow(Block("", "text", "score 0.71", None, None))
    with pytest.raises((AssertionError, ConfigError)):
        reader.follow(Block("", language, text, None, None))
