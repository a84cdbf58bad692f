from collections import Counter, defaultdict
from statistics import mean

import numpy as np
import pytest

from schemalint.model.predictor import ModelSpec
from schemalint.probes.labels import build_labels
from schemalint.probes.model.bench import Bench
from schemalint.probes.stress.detection import detect
from schemalint.probes.stress.leakers import DESIGNS
from schemalint.probes.stress.planting import plant
from schemalint.probes.stress.trial import Trials
from tests.databases import ENGINES, Database
from tests.evidence.worlds import SHOP, TASK, add, shop

GRANDPARENT = '[tables.g]\nprimary_key = "id"\ntime = false\n'


def chain(folder, engine="duckdb", change=lambda tables: None):
    tables = shop(rows=2400, parents=300, label=lambda signal: signal)
    add(tables["p"], g=lambda row, _: row["id"] % 100)
    tables["g"] = [{"id": i, "b": i * 37 % 11} for i in range(100)]
    change(tables)
    config = SHOP.replace("time = false", 'time = false\nforeign_keys = { g = "g" }')
    return tables, Database.write(folder, tables, config + GRANDPARENT + TASK, engine)


def detected(database, hops, *, sees_query=False):
    with database.opened() as (engine, reach):
        planted = plant(engine, reach, build_labels(engine, reach, 0), 0)
        active = [one for one in planted.leakers if one.design.matched and one.design.hops == hops]
        trial = Trials(planted, 0).condition(active)
        bench = Bench(ModelSpec(), trial.reach, trial.sample, trial.tables, 0, 0)
        return active, detect(trial, bench, sees_query=sees_query)


def test_there_are_twenty_designs_with_three_comparable_ones_at_each_distance():
    assert Counter(design.hops for design in DESIGNS) == {0: 14, 1: 3, 2: 3}
    assert Counter(design.hops for design in DESIGNS if design.matched) == {0: 3, 1: 3, 2: 3}


@pytest.mark.parametrize("engine", ENGINES)
def test_leakers_hold_what_their_designs_say_and_the_source_is_unchanged(tmp_path, engine):
    tables, database = chain(tmp_path, engine)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    with database.opened() as (opened, reach):
        planted = plant(opened, reach, build_labels(opened, reach, 0), 0)
        view = planted.engine
        own = view.rows(
            f"SELECT y, review_score, signal_index, aux_value FROM {view.table('t')} AS t"
        )
        groups = dict(view.rows(f"SELECT id, group_outcome FROM {view.table('g')} AS g"))
        half_empty = next(one for one in planted.leakers if one.ref.column == "attribute_7")
        exposure = Trials(planted, 0).exposure(half_empty)

    y, half_sd, one_sd, half = np.array(own, float).T
    assert np.std(half_sd - y) / np.std(y) == pytest.approx(0.5, abs=0.03)
    assert np.std(one_sd - y) / np.std(y) == pytest.approx(1, abs=0.06)
    assert abs(np.corrcoef(half_sd - y, one_sd - y)[0, 1]) < 0.07
    assert np.isnan(half).mean() == pytest.approx(0.5, abs=0.04)
    labels = defaultdict(list)
    for row in tables["t"]:
        labels[row["p"] % 100].append(row["y"])
    assert groups == pytest.approx({group: mean(values) for group, values in labels.items()})
    assert exposure.reached == pytest.approx(exposure.sampled) == pytest.approx(0.5, abs=0.1)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before


@pytest.mark.parametrize("hops", [0, 1, 2])
def test_blind_detection_flags_the_exact_leakers_and_ranks_all_three_first(tmp_path, hops):
    active, found = detected(chain(tmp_path)[1], hops)
    exact = {one.ref for one in active if one.design.fidelity == "exact"}
    assert {one.ref for one in active} <= set(found.ranking[:5])
    assert active[0].ref in found.flagged
    assert set(found.flagged) <= {one.ref for one in active}
    assert hops or exact <= set(found.flagged)


def test_blind_detection_reads_no_query_row(tmp_path):
    def spoil_the_query(tables):
        for row in tables["t"][1800:]:
            row["a"] = row["y"]  # a perfect leak, in the test split alone

    plain, spoilt = chain(tmp_path / "a")[1], chain(tmp_path / "b", change=spoil_the_query)[1]
    assert detected(plain, 0)[1] == detected(spoilt, 0)[1]


def test_seeing_the_query_catches_the_noisy_leaker_too(tmp_path):
    active, found = detected(chain(tmp_path)[1], 0, sees_query=True)
    assert set(found.flagged) == {one.ref for one in active}


def test_a_single_table_says_that_it_has_no_path(tmp_path):
    database = Database.write(tmp_path, {"t": shop()["t"]}, TASK)
    with database.opened() as (engine, reach):
        planted = plant(engine, reach, build_labels(engine, reach, 0), 0)
    assert len(planted.leakers) == 14
    assert [skipped.what.split()[1] for skipped in planted.skipped] == ["1-hop", "2-hop"]
