"""A signal or a full disk leaves files as they were, and nothing behind."""

import os
import signal
import subprocess
import sys
import time

import pytest

from tests.databases import ENGINES, Database, day

ENDLESS = """
[tables.t]
primary_key = "id"
time = "made"
[tasks.it]
table = "t"
horizon = "10 days"
query = '''
WITH RECURSIVE endless(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM endless)
SELECT id, timestamp, (SELECT max(n) FROM endless) AS label FROM t, timestamps'''
"""
# The program, but it says when the label query has been handed to the engine.
ANNOUNCING = """
from schemalint.cli import run
from schemalint.probes.labels import query
bind = query.horizon_micros
query.horizon_micros = lambda label: print(flush=True) or bind(label)
run()
"""
# No file may grow past 20 bytes, so a write fails midway as on a full disk.
CRAMPED = """
import resource
from schemalint.cli import run
resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))
run()
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("engine", ENGINES)
def test_a_signal_stops_a_running_query(tmp_path, engine, number):
    rows = [{"id": i, "made": day(i)} for i in range(99)]
    Database.write(tmp_path, {"t": rows}, ENDLESS, engine)
    (scratch := tmp_path / "scratch").mkdir()
    (report := tmp_path / "report.txt").write_text("before")
    with subprocess.Popen(
        [sys.executable, "-c", ANNOUNCING, "audit", "--no-model", "--output", report],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(scratch)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # as in a terminal
    ) as child:
        try:
            child.stdout.readline()
            time.sleep(1)
            child.send_signal(number)
            assert child.communicate(timeout=15)[1] == "Interrupted.\n"
        finally:
            child.kill()
    assert (child.returncode, report.read_text(), list(scratch.iterdir())) == (2, "before", [])


@pytest.mark.parametrize("options", [["--output"], ["--write-baseline", "--baseline"]])
def test_a_write_that_fails_midway_leaves_the_old_file(tmp_path, options):
    (tmp_path / "t.sql").write_text("CREATE TABLE t (id int PRIMARY KEY, y int);")
    (path := tmp_path / "kept.json").write_text(before := '{"version": 1, "entries": []}')
    command = [sys.executable, "-Bc", CRAMPED, "check", "t.sql", "--target=t.y", *options, path]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, "Cannot write" in result.stderr) == (2, True)
    assert path.read_text() == before
    assert {file.name for file in tmp_path.iterdir()} == {"t.sql", "kept.json"}
