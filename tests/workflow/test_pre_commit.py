"""The hook, installed by pre-commit itself from a copy of the working tree."""

import shutil
import subprocess
import sys
from pathlib import Path

from tests.workflow.project import HARMLESS, LEAK, commit, configure, git, migrate, paste

ROOT = Path(__file__).parents[2]
HOOKS = "repos:\n- repo: {}\n  rev: {}\n  hooks:\n  - id: schemalint\n"


def publish(folder):
    for name in ("schemalint", "rules", "probes"):
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / name, folder / name, symlinks=True, ignore=ignore)
    for name in ("pyproject.toml", "README.md", ".pre-commit-hooks.yaml"):
        shutil.copy(ROOT / name, folder)
    for command in (["init"], ["add", "."], ["commit", "--message", "Publish"]):
        git("-C", folder, *command)
    return git("-C", folder, "rev-parse", "HEAD").stdout.strip()


def test_block_paste_pass(tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "cache"))
    hooks = tmp_path / "hooks"
    Path(".pre-commit-config.yaml").write_text(HOOKS.format(hooks, publish(hooks)))
    subprocess.run([sys.executable, "-m", "pre_commit", "install"], check=True)
    configure('unread = ["orders.quantity"]', 'unread = ["orders.id"]\n')

    def attempt(outcome):
        result = commit(check=False)
        assert outcome in result.stderr, result.stderr
        assert (result.returncode == 0) == (outcome == "Passed")
        return result.stderr

    attempt("Passed")  # the repository's first commit
    migrate(HARMLESS)
    attempt("Passed")
    migrate(LEAK)
    paste(attempt("warning[post-timestamp] orders.delivered_at"))
    attempt("Passed")

    (packages,) = (tmp_path / "cache").glob("repo*/py_env*/lib/*/site-packages")
    installed = {path.name for path in packages.iterdir()}
    assert "sqlglot" in installed
    assert not installed & {"torch", "duckdb", "numpy", "pandas", "relbench"}
