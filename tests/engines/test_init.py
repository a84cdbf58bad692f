"""init on a server that needs a password."""

import pytest
from click.testing import CliRunner

from schemalint.cli import main
from schemalint.project import load_project
from tests.engines.servers import PASSWORD

pytestmark = pytest.mark.engines


def test_the_password_is_left_to_a_variable(postgres, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DATABASE_URL", raising=False)
    url = postgres.url(postgres.create("CREATE TABLE orders (id int, returned boolean)"))
    result = CliRunner().invoke(main, ["init", url, "--target", "orders.returned"])
    assert "$DATABASE_URL must hold the URL" in result.output
    assert PASSWORD not in result.output + (tmp_path / "schemalint.toml").read_text()
    monkeypatch.setenv("DATABASE_URL", url)
    assert [task.name for task in load_project().tasks] == ["orders-returned"]
