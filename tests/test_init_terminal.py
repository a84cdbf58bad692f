"""schemalint init, answered through a real terminal."""

import os
import select
import subprocess
import sys
import tomllib

import pytest

pty = pytest.importorskip("pty")

DDL = """
CREATE TABLE tenants (id int PRIMARY KEY);
CREATE TABLE orders (
    id int PRIMARY KEY, tenant_id int, returned boolean, "net, EUR" numeric,
    billing_date date NOT NULL, ledger_date date NOT NULL
);
""" + "".join(f"CREATE TABLE t{n} (tenant_id int);" for n in range(5))


@pytest.fixture
def converse(tmp_path):
    (tmp_path / "schema.sql").write_text(DDL)

    def converse(arguments, answers, status=0):
        """Type each answer at a prompt. Returns the screen and the config."""
        ours, theirs = pty.openpty()
        command = [sys.executable, "-m", "schemalint", "init", *arguments]
        process = subprocess.Popen(
            command, cwd=tmp_path, stdin=theirs, stdout=theirs, stderr=theirs
        )
        os.close(theirs)
        screen, answers = b"", list(answers)
        try:
            while select.select([ours], [], [], 30)[0]:
                try:
                    chunk = os.read(ours, 4096)
                except OSError:  # how Linux says that the other end has closed
                    chunk = b""
                if not chunk:
                    break
                screen += chunk
                if screen.endswith(b"]: "):
                    assert answers, screen.decode()
                    os.write(ours, answers.pop(0).encode())
            assert process.wait(5) == status, screen.decode()
        finally:
            process.kill()
            os.close(ours)
        assert not answers
        config = tmp_path / "schemalint.toml"
        return screen.decode(), config.read_text() if config.exists() else None

    return converse


def test_answers_are_written_and_mistakes_are_asked_again(converse):
    answers = ["", "9", "orders.retruned", "1, orders.ledger_date", "maybe", "no", "2"]
    screen, text = converse([], [f"{answer}\n" for answer in answers])
    config = tomllib.loads(text)
    assert [task["target"] for task in config["tasks"].values()] == [
        "orders.returned",
        "orders.ledger_date",
    ]
    assert config["not_followed"] == ["*.tenant_id"]
    assert config["tables"]["orders"]["time"] == "ledger_date"
    assert "CHECK" not in text
    assert "9 is not on the list" in screen
    assert "Did you mean orders.returned?" in screen


def test_the_other_answers(converse):
    _, text = converse(["schema.sql"], ["orders.net, EUR\n", "yes\n", "none\n"])
    config = tomllib.loads(text)
    assert config["tasks"] == {"orders-net-eur": {"target": "orders.net, EUR"}}
    assert "not_followed" not in config
    assert config["tables"]["orders"]["time"] is False


def test_enter_alone_gives_what_no_questions_give(converse, tmp_path):
    _, by_default = converse(["schema.sql"], ["\n"] * 3)
    (tmp_path / "schemalint.toml").unlink()
    assert converse(["schema.sql", "--no-input"], [])[1] == by_default


def test_leaving_writes_nothing(converse):
    screen, text = converse(["schema.sql", "--target", "orders.returned"], ["\x04"], status=2)
    assert text is None
    assert "Interrupted." in screen
    assert "Which columns" not in screen
