import os

import pytest

from tests.workflow.project import ORDERS, configure, git, migrate


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """A git repository with no commit yet, a task and one clean migration."""
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")
    git("init", "--initial-branch", "main")
    configure()
    migrate(ORDERS)
