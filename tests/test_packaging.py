"""Install the working tree as users do, and run that copy outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def run(*command, cwd, env=None, status=0):
    result = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, check=False)
    assert result.returncode == status, result.stderr
    return result.stdout


def names(folder):
    return {path.name for path in folder.iterdir()}


@pytest.fixture
def checkout(tmp_path):
    copy = tmp_path / "checkout"
    ignore = shutil.ignore_patterns("__pycache__")
    for folder in ("schemalint", "rules", "probes"):
        shutil.copytree(ROOT / folder, copy / folder, symlinks=True, ignore=ignore)
    for file in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / file, copy)
    return copy


def wheel_from_sdist(checkout):
    # With no other flag, build makes the sdist and then the wheel from it.
    run(sys.executable, "-m", "build", "--no-isolation", cwd=checkout)
    return next((checkout / "dist").glob("*.whl"))


def git_url(checkout):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    run("git", "init", cwd=checkout)
    run("git", "add", ".", cwd=checkout)
    run("git", *identity, "commit", "--no-gpg-sign", "--message", "Test", cwd=checkout)
    return f"git+{checkout.as_uri()}"


@pytest.mark.parametrize("requirement", [wheel_from_sdist, git_url])
def test_an_installed_copy_runs_an_audit(requirement, checkout, tmp_path):
    site = tmp_path / "site"
    install = ["install", "--no-deps", "--no-index", "--no-build-isolation", "--target", site]
    run(sys.executable, "-m", "pip", *install, requirement(checkout), cwd=tmp_path)
    shutil.rmtree(checkout)

    environment = os.environ | {"PYTHONPATH": str(site)}
    where = (
        "import schemalint, schemalint.rules, schemalint.probes as p\n"
        "print(schemalint.__file__, schemalint.rules.__file__, p.__file__, sep='\\n')"
    )
    files = run(sys.executable, "-c", where, cwd=tmp_path, env=environment).splitlines()
    assert [Path(file).is_relative_to(site) for file in files] == [True] * 3

    run(sys.executable, ROOT / "examples/shop/build.py", "data", cwd=tmp_path)
    audit = ["audit", "data", "--target", "orders.returned", "--format", "json", "--isolated"]
    output = run(site / "bin/schemalint", *audit, cwd=tmp_path, env=environment, status=1)
    assert json.loads(output)["tasks"]["orders.returned"]["rankings"]["ridge-ig"]

    # The templates are data files, which a build can leave out without any import failing.
    templates = Path("schemalint/reports/html/templates")
    assert names(site / templates) == names(ROOT / templates)
    check = ["check", "data", "--target", "orders.returned", "--format", "html", "--isolated"]
    page = run(site / "bin/schemalint", *check, cwd=tmp_path, env=environment, status=1)
    assert "<code>orders.returned_at</code>" in page
