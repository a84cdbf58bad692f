"""The audit's own detector, kept blind: no names, no query rows, no word of what was planted."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from schemalint.engines.engine import Numbered
from schemalint.engines.sql import quote
from schemalint.model.finding import Finding
from schemalint.model.schema import ColumnRef
from schemalint.probes.evidence.case import Case
from schemalint.probes.evidence.tools.strength import suspicion
from schemalint.probes.labels import Seeds
from schemalint.probes.model.encoder import Hidden
from schemalint.probes.ranking import merged_ranking
from schemalint.probes.sampling import Neighbourhoods
from schemalint.probes.stress.overlay import Overlay
from schemalint.probes.stress.trial import Trial
from schemalint.vocabulary import Vocabulary

if TYPE_CHECKING:
    from schemalint.probes.model.bench import Bench

# The checks that read nothing but labelled rows and what those see.
_BLIND_CHECKS = ("target-form", "noise-ceiling", "lone-predictor")
_NO_WORDS = Vocabulary({})  # so that every name is a neutral code


@dataclass(frozen=True)
class Detection:
    ranking: tuple[ColumnRef, ...]
    flagged: tuple[ColumnRef, ...]


def detect(trial: Trial, bench: "Bench", *, sees_query: bool) -> Detection:
    if "support" not in trial.cases:
        trial.cases["support"] = _on_support(trial)
    case = trial.cases["support"]
    findings = case.findings + (_gaps_in_query(trial) if sees_query else [])
    leaks = sorted((f for f in findings if f.is_leak), key=lambda finding: -finding.severity)
    flagged = tuple(dict.fromkeys(column for finding in leaks for column in finding.columns))
    afterwards = bench.ridge_ig([Hidden(column) for column in flagged])
    by_model = sorted(afterwards, key=lambda column: -afterwards[column])
    return Detection(merged_ranking(trial.reach, flagged, suspicion(case), by_model), flagged)


def _on_support(trial: Trial) -> Case:
    labels, sample = trial.planted.labels, trial.sample
    size = sample.seeds.support
    seeds = Seeds(*(values[:size] for values in vars(sample.seeds).values()))
    routes = [
        replace(
            n, **{name: getattr(n, name)[kept] for name in ("seed", "row", "time", "via", "ties")}
        )
        for n in sample.routes
        if (kept := n.seed < size).any()
    ]
    support = replace(
        labels,
        relation=f"(SELECT * FROM {labels.relation} AS l WHERE split < 2)",
        counts=replace(labels.counts, labelled={**labels.counts.labelled, "test": 0}),
    )
    seen = {n.route.table: trial.tables[n.route.table] for n in routes}
    blind = Neighbourhoods(seeds, routes, [])
    case = Case(trial.planted.engine, trial.reach, support, blind, seen, _NO_WORDS)
    case.run(_BLIND_CHECKS, [], lambda finding: [finding])
    return case


def _gaps_in_query(trial: Trial) -> list[Finding]:
    """What shows in the database of the support-only arm, where query rows lack the leakers."""
    planted, seeds = trial.planted, trial.sample.seeds
    entity = trial.reach.schema.tables[trial.reach.task.entity]
    masked = {one.ref for one in trial.leakers if one.ref.table == entity.name}
    rows = planted.engine.numbered(entity)
    cells = [
        f"CASE WHEN l.split < 2 THEN e.{quote(r.column)} END AS {quote(r.column)}"
        if r in masked
        else f"e.{quote(r.column)}"
        for r in entity.refs
    ]
    cells += [] if rows.row in map(quote, entity.columns) else [f"e.{rows.row}"]
    relation = (
        f"(SELECT {', '.join(cells)} FROM {rows.relation} AS e "
        f"LEFT JOIN {planted.labels.relation} AS l ON l.entity_row = e.{rows.row})"
    )
    table = trial.tables[entity.name]
    in_query = np.isin(table.rows, seeds.row[seeds.support :])
    columns = {
        ref: replace(c, values=np.where(in_query, np.nan, c.values)) if ref in masked else c
        for ref, c in table.columns.items()
    }
    engine = Overlay(planted.engine, {entity.name: Numbered(relation, rows.row)})
    tables = trial.tables | {entity.name: replace(table, columns=columns)}
    case = Case(engine, trial.reach, planted.labels, trial.sample, tables, _NO_WORDS)
    case.run(["availability-gap"], [], lambda finding: [finding])
    return case.findings
