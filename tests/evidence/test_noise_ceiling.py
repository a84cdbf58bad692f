import numpy as np
import pytest

from benchmarks.synthetic import Design, families, leak_free
from schemalint.model.finding import Action, Severity
from schemalint.probes.evidence.tools.ceiling import Fit
from schemalint.probes.evidence.tools.families import Parents
from tests.databases import ENGINES

on_each_engine = pytest.mark.parametrize("engine", ENGINES)


def flagged(database, engine):
    findings = database.audit(engine, select=["noise-ceiling"])
    assert all(f.severity == Severity.ERROR for f in findings)
    assert all(f.remedy.action == Action.RECOMPUTE for f in findings)
    return {str(ref) for finding in findings for ref in finding.columns}


@on_each_engine
@pytest.mark.parametrize(
    "design",
    [
        Design(),
        Design(binary=True, effects=True, half_empty=True),
        Design(skewed=True, one_size=True, effects=True),
        Design(parents=250, grandparent=True, binary=True, skewed=True, effects=True),
    ],
)
def test_means_of_the_labels_are_flagged_and_honest_figures_are_not(design, engine):
    assert flagged(families(1, design, (0, 0.25)), engine) == {"a.n0", "a.n1"}


@on_each_engine
def test_totals_ranks_and_grades_are_flagged(engine):
    database = families(2, Design(parents=120, skewed=True), (0,))
    parents, children = database.tables["a"], database.tables["c"]
    mean = parents.pop("n0")
    parents["total"] = np.bincount(children["k1"], children["y"])
    parents["place"] = mean.argsort().argsort()
    parents["grade"] = np.array(list("pqrstuvw"))[parents["place"] // 15]
    assert flagged(database, engine) == {"a.total", "a.place", "a.grade"}


@on_each_engine
def test_a_strong_column_of_the_children_hides_no_leak(engine):
    database = families(3, Design(), (0, 0.25))
    children = database.tables["c"]
    children["v1"] = children["y"] + 0.4 * children["v1"]
    assert flagged(database, engine) == {"a.n0", "a.n1"}


@on_each_engine
@pytest.mark.parametrize("seed", [1, 31, 9, 29, 34])
def test_balanced_panels_and_totals_of_lines_pass(seed, engine):
    name, database = leak_free(seed)
    assert name.startswith(("panel", "lines"))
    assert not flagged(database, engine)


@on_each_engine
def test_ranks_within_a_parent_accuse_none_of_its_columns(engine):
    database = families(4, Design(), ())
    children = database.tables["c"]
    children["y"] = np.lexsort((children["y"], children["k1"])).argsort() % 16
    assert not flagged(database, engine)


@pytest.mark.parametrize("weighted", [True, False])
def test_chances_are_uniform_for_a_true_trait_of_unequal_families(weighted):
    draw, chances = np.random.default_rng(0), []
    for _ in range(1000):
        size, trait = 1 + np.ceil(draw.lognormal(2, 1, 30)), draw.normal(size=30)
        noise = draw.chisquare(size - 1) / (size - 1) / size
        parents = Parents(np.arange(30), size, draw.normal(trait, size**-0.5), noise, size - 1)
        design = np.column_stack([np.ones(30), trait])
        chances.append(Fit(parents, design, size**weighted).chance())
    assert 0.02 < np.mean(np.array(chances) < 0.05) < 0.07
    assert np.mean(np.array(chances) < 0.005) < 0.012
