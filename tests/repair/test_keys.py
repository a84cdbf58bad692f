"""New keys must reach every column that holds them, and change no label."""

import pandas as pd
import pytest

import schemalint
from tests.repair.worlds import fixed, heats, treatments, written


def test_shared_polymorphic_and_self_referring_keys_follow(tmp_path):
    frames = heats("place")
    runs, latest = frames["runs"], {}
    for run in runs:
        run["before_id"], latest[run["runner_id"]] = latest.get(run["runner_id"]), run["id"]
    frames["kits"] = [{"run_id": run["id"], "bib": run["runner_id"]} for run in runs]
    frames["tags"] = [{"kit_id": run["id"], "bib": run["runner_id"]} for run in runs[::2]]
    frames["notes"] = [
        {"on_type": kind, "on_id": i, "bib": runs[i]["runner_id"] if kind == "Run" else i}
        for kind in ("Run", "Runner")
        for i in range(40)
    ]
    polymorphic = [
        {"columns": ["on_id", f"on_type={kind}"], "references": table}
        for kind, table in (("Run", "runs"), ("Runner", "runners"))
    ]
    tables = {
        "runs": {"foreign_keys": {"before_id": "runs", "heat_id": "heats", "runner_id": "runners"}},
        "kits": {"primary_key": "run_id", "foreign_keys": {"run_id": "runs"}},
        "tags": {"foreign_keys": {"kit_id": "kits"}},
        "notes": {"foreign_keys": polymorphic},
    }
    repair = fixed(tmp_path, frames, target="runs.place", config={"tables": tables})
    assert treatments(repair)["runs.id"] == "renumber"
    runs, notes = written(repair, "runs").set_index("id"), written(repair, "notes")
    for rows, key in (
        (written(repair, "kits"), "run_id"),
        (written(repair, "tags"), "kit_id"),
        (notes[notes.on_type == "Run"], "on_id"),
        (runs.dropna().rename(columns={"runner_id": "bib"}), "before_id"),
    ):
        assert list(runs.runner_id[rows[key]]) == list(rows.bib) != []
    assert list(notes[notes.on_type == "Runner"].on_id) == list(range(40))


@pytest.mark.parametrize("reading", [{"filter": "id % 8 < 7"}, {"filter": '"id" >= 100'}])
def test_a_key_that_picks_the_labelled_rows_keeps_its_numbers(tmp_path, reading):
    frames = {name: pd.DataFrame(rows) for name, rows in heats("place").items()}
    config = {"tasks": {"t": {"target": "runs.place", **reading}}}
    repair = schemalint.fix(frames, config=config, output=tmp_path / "out", model=False)
    assert list(written(repair, "runs").id) == list(range(1200))
    assert [str(ref) for left in repair.after.failures for ref in left.columns] == ["runs.id"]
