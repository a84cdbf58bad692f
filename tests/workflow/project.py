"""A small project in the working directory, and the ways the tests drive it."""

import json
import subprocess
from pathlib import Path

from click.testing import CliRunner

from schemalint.cli import main

CONFIG = """version = 1
sources = ["migrations"]
dialect = "postgres"
{top}
[tasks.returns]
target = "orders.returned"
"""
ORDERS = """CREATE TABLE orders (
    id int PRIMARY KEY,
    created_at timestamp NOT NULL,
    quantity int NOT NULL,
    returned boolean
);
"""
LEAK = "ALTER TABLE orders ADD COLUMN delivered_at timestamp;\n"
OTHER_LEAK = "ALTER TABLE orders ADD COLUMN cancelled_at timestamp;\n"
HARMLESS = "ALTER TABLE orders ADD COLUMN colour text NOT NULL;\n"


def configure(top="", end=""):
    Path("schemalint.toml").write_text(CONFIG.format(top=top) + end)


def migrate(sql):
    folder = Path("migrations")
    folder.mkdir(exist_ok=True)
    (folder / f"{len(list(folder.iterdir())) + 1:03}_step.sql").write_text(sql)


def run(*arguments, command="check"):
    return CliRunner().invoke(main, [command, *arguments], catch_exceptions=False)


def report(*arguments, command="check"):
    result = run(*arguments, "--format", "json", command=command)
    assert result.exit_code != 2, result.stderr
    return json.loads(result.stdout)


def leaks(*arguments):
    findings = report(*arguments)["findings"]
    return sorted(name for f in findings if f["severity"] != "note" for name in f["columns"])


def git(*arguments, check=True):
    return subprocess.run(["git", *arguments], capture_output=True, text=True, check=check)


def commit(check=True):
    git("add", ".")
    return git("commit", "--message", "Change", check=check)


def paste(output, path="schemalint.toml"):
    """Append what follows the advice, exactly as it was printed."""
    with Path(path).open("a") as file:
        file.write(output.partition(f"to the end of {path}:")[2])
