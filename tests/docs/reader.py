"""Do what a page says, block by block.

- `sh`: each line runs, and must exit 0, or as its comment `# exits N` says.
- `text`: its lines must be in the output of the block before, in order; `...` stands for any text.
- `python`: the blocks of a page share their names, and a function named `test_*` is called.
- `toml`: `check` must accept it as a config for the shop and the tables of imagined.sql.
- `<!-- append to: FILE -->` above a block adds it to that file instead.
- `<!-- not run: REASON -->` above a block leaves it out; its commands are only parsed.
"""

import os
import re
import shlex
import subprocess
import tomllib
from pathlib import Path

import pytest
from click.testing import CliRunner

import schemalint
from schemalint.cli import main
from tests.docs.pages import ROOT

IMAGINED = [ROOT / "examples/shop/schema.sql", Path(__file__).with_name("imagined.sql")]
SHOWN_ONLY = {"mermaid"}
_NUMBER = re.compile(r"[+-]?\d+\.\d+")
_SHELL_SIGNS = re.compile(r"[|>$;&]")
SCORE_TOLERANCE = 0.02  # scores move a little with the versions of the libraries


def words_and_scores(text):
    words = " ".join(_NUMBER.sub("N", text).split())
    return words, [float(number) for number in _NUMBER.findall(text)]


def assert_shows(output, quoted):
    remaining = map(words_and_scores, output.splitlines())
    for line in filter(str.strip, quoted.splitlines()):
        words, scores = words_and_scores(line)
        pattern = re.compile(".*".join(re.escape(part.strip()) for part in words.split("...")))
        assert words == "..." or any(
            pattern.fullmatch(shown)
            and (not scores or shown_scores == pytest.approx(scores, abs=SCORE_TOLERANCE))
            for shown, shown_scores in remaining
        ), f"{line!r} is not in:\n{output}"


def commands(text):
    return [line for line in text.replace("\\\n", " ").splitlines() if line.strip()]


class Reader:
    def __init__(self):
        self._output, self._names = "", {}

    def follow(self, block):
        if block.append_to:
            with Path(block.append_to).open("a", encoding="utf-8") as file:
                file.write(f"\n{block.text}")
        elif block.language == "sh":
            self._output = "".join(map(self._run, commands(block.text)))
        elif block.language == "text":
            assert_shows(self._output, block.text)
        elif block.language == "python":
            exec(block.text, self._names)
            for name in re.findall(r"^def (test_\w+)", block.text, re.MULTILINE):
                self._names[name]()
        elif block.language == "toml":
            self._check_config(tomllib.loads(block.text))
        else:
            assert block.language in SHOWN_ONLY, "mark this block, or give it a known language"

    def _run(self, line):
        if " && " in line:  # so that a cd among them lasts
            return "".join(map(self._run, line.split(" && ")))
        program, *arguments = shlex.split(line, comments=True)
        if program == "cd":
            os.chdir(*arguments)
            return ""
        if program == "schemalint" and not _SHELL_SIGNS.search(line):
            result = CliRunner().invoke(main, arguments)  # spares the imports of a new process
            status, output = result.exit_code, result.output
        else:
            shell = ["bash", "-o", "pipefail", "-c", line]
            done = subprocess.run(shell, stdin=subprocess.DEVNULL, capture_output=True, text=True)
            status, output = done.returncode, done.stdout + done.stderr
        expected = re.search(r"# exits (\d)", line)
        assert status == (int(expected[1]) if expected else 0), f"{line}\n{output}"
        return output

    def _check_config(self, values):
        tasks = {"returns": {"target": "orders.returned"}}
        schemalint.check(IMAGINED, config={"dialect": "postgres", "tasks": tasks} | values)
