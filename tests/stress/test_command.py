import csv
import io
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from schemalint import api
from schemalint.cli import main
from schemalint.probes.stress.measuring import Measurer
from schemalint.reports.stress.json import study_json

EXAMPLE = Path(__file__).parents[2] / "examples" / "sales"


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="module")
def sales(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example") / "sales"
    shutil.copytree(EXAMPLE, folder, ignore=shutil.ignore_patterns("data"))
    subprocess.run([sys.executable, folder / "build.py"], check=True)
    return folder / "schemalint.toml"


@pytest.fixture
def flat(tmp_path):
    (tmp_path / "data").mkdir()
    rows = [f"{i * 37 % 101},{i * 13 % 17},{int(i * 37 % 101 + i % 60 > 80)}" for i in range(400)]
    (path := tmp_path / "data" / "t.csv").write_text("\n".join(["a,b,=y", *rows]))
    return path


def stress(*arguments):
    return CliRunner().invoke(main, ["stress", *map(str, arguments)])


def test_the_default_study_keeps_the_contract_and_leaves_the_source_alone(sales):
    before = {path: path.read_bytes() for path in sales.parent.rglob("*.*")}
    result = stress("--config", sales, "--task", "item-plant", "--format", "json")
    assert result.exit_code == 0, result.output
    task = json.loads(result.stdout)["tasks"]["item-plant"]

    sizes = {name: len(condition["leakers"]) for name, condition in task["conditions"].items()}
    assert sizes == {"0-hop": 3, "1-hop": 3, "2-hop": 3, "full": 20}
    near = task["conditions"]["0-hop"]
    assert near["scores"]["matched"] > near["scores"]["clean"] > near["scores"]["support_only"]
    assert near["ranking"][0] in near["leakers"]
    assert near["cuts"]["ours"]["true"] == len({*near["removed"]} & {*near["leakers"]}) > 0
    assert "documents.office" in task["known_leaks"]
    assert not {*task["known_leaks"]} & {*near["ranking"]}
    for condition in task["conditions"].values():
        clean = task["nothing_planted"]["scores"]["clean"]
        assert condition["scores"]["clean"] == pytest.approx(clean, abs=0.005)
    assert before == {path: path.read_bytes() for path in sales.parent.rglob("*.*")}


def test_the_native_case_keeps_or_removes_the_other_targets(sales):
    [task] = api.stress(config=sales, tasks=["sales-terms"], conditions="native").tasks
    result = task.conditions["native"]
    assert {*map(str, result.leakers)} == {"documents.office", "items.plant", "items.terms"}
    assert task.type == "multiclass"
    assert result.baseline.effect.inflation.low > 0.1


def test_a_missing_path_is_reported_and_alone_is_an_error(flat):
    result = stress(flat, "--isolated", "--target", "t.=y")
    assert result.exit_code == 0, result.output
    assert "the 1-hop leakers of task" in result.stdout
    result = stress(flat, "--isolated", "--target", "t.=y", "--condition", "2-hop")
    assert (result.exit_code, "nothing to study" in result.stderr) == (2, True)


@pytest.mark.parametrize("option", ["--condition", "--head", "--encoder", "--device", "--repeats"])
def test_a_bad_option_is_named(flat, option):
    result = stress(flat, "--isolated", "--target", "t.=y", option, "wrong")
    assert result.exit_code == 2
    assert "wrong" in result.stderr
    assert "internal error" not in result.stderr


def test_csv_keeps_a_name_from_being_a_formula(flat):
    path = flat.rename(flat.with_name("=t.csv"))
    result = stress(path, "--isolated", "--target=" + "=t.=y", "--condition=0-hop", "--format=csv")
    rows = list(csv.DictReader(io.StringIO(result.stdout)))
    [row] = [row for row in rows if row["measure"] == "change"]
    assert row["task"] == "'=t.=y"
    assert float(row["low"]) <= float(row["value"]) <= float(row["high"])


def study(path, **options):
    defaults = {"conditions": ["0-hop", "full"], "known_leaks": []}
    return api.stress(path, isolated=True, target="t.=y", **defaults | options)


def test_models_differ_from_the_baseline_in_one_part(flat):
    found = study(
        flat, conditions="0-hop", encoder=["column-means", "graph:depth=1"], head=["ridge", "trees"]
    )
    assert found.models == ("column-means+ridge", "graph(depth=1)+ridge", "column-means+trees")
    baseline, *variants = found.tasks[0].conditions["0-hop"].models.values()
    for variant in variants:
        margin = variant.scores["clean"] - baseline.scores["clean"]
        assert variant.runs[0].margins["clean"].value == pytest.approx(margin)


def test_repeats_draw_other_support_rows_even_from_a_small_table(flat):
    runs = study(flat, conditions="0-hop", repeats=3).tasks[0].conditions["0-hop"].baseline.runs
    assert len({run.auroc["clean"] for run in runs}) == 3


def test_given_leaks_replace_the_audit_and_each_leaker_runs_alone(flat):
    [task] = study(flat, conditions="each", known_leaks=["t.a"]).tasks
    assert [len(result.leakers) for result in task.conditions.values()] == [1] * 14
    ranked = next(iter(task.conditions.values())).screenings[0].rankings["mi"]
    assert {column.column for column in ranked} & {"a", "b"} == {"b"}


def interrupt(doing, done):
    if "full" in doing:
        raise KeyboardInterrupt


@pytest.mark.parametrize(("changed", "fits"), [(None, 1), ("seed", 2), ("rows", 2), ("saved", 2)])
def test_a_study_resumes_only_where_nothing_changed(flat, cache, monkeypatch, changed, fits):
    with pytest.raises(KeyboardInterrupt):
        study(flat, progress=interrupt)
    if changed == "rows":
        flat.write_text(flat.read_text().replace("\n37,", "\n38,"))
    if changed == "saved":
        for path in cache.rglob("*.json"):
            path.write_text("{")
    seed, calls, run = int(changed == "seed"), [], Measurer.run
    monkeypatch.setattr(Measurer, "run", lambda *given: calls.append(1) or run(*given))

    resumed = study(flat, seed=seed)
    assert len(calls) == fits
    assert study_json(resumed) == study_json(study(flat, seed=seed, resume=False))
    assert changed or not list(cache.rglob("*.json"))


def test_steps_are_never_kept_in_a_source(flat, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(flat.parent))
    found = study(flat.parent, conditions="0-hop")
    assert list(flat.parent.iterdir()) == [flat]
    assert any("within a source" in skipped.why for skipped in found.skipped)
