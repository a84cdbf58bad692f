"""What a check is given: the task's rows, and everything found so far."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module

import numpy as np
from numpy.typing import NDArray

from schemalint.disclosure import CELL_MARK
from schemalint.engines.engine import Engine
from schemalint.engines.sql import scramble, to_micros
from schemalint.graph import Reach
from schemalint.model.aggregate import Aggregate
from schemalint.model.finding import Basis, Clearance, Evidence, Finding, Remedy, Severity
from schemalint.model.route import Route
from schemalint.model.schema import ColumnRef, Schema, Skipped, Table
from schemalint.model.task import Task
from schemalint.probes.cells import Cells, SampledTable, fetch_rows
from schemalint.probes.evidence import module_name
from schemalint.probes.labels import Labels
from schemalint.probes.sampling import Integers, Neighbourhoods, Neighbours
from schemalint.probes.timespan import timespan
from schemalint.rules.reasoning.context import Context
from schemalint.vocabulary import Vocabulary

Result = Finding | Clearance | Skipped

_GLANCE_ROWS = 5000


@dataclass(frozen=True)
class Exposure:
    """Every pair of a sampled prediction and a row of one table that it sees."""

    seed: Integers
    position: Integers  # in the table's sampled rows
    now: Integers  # the prediction time
    tied: NDArray[np.bool_]


@dataclass(frozen=True)
class Snapshot:
    """An older export of the same database."""

    schema: Schema
    engine: Engine


class Case:
    def __init__(
        self,
        engine: Engine,
        reach: Reach,
        labels: Labels,
        sample: Neighbourhoods,
        tables: dict[str, SampledTable],
        vocabulary: Vocabulary,
        *,
        previous: Snapshot | None = None,
    ) -> None:
        self.engine, self.reach, self.labels, self.previous = engine, reach, labels, previous
        self.sample, self.seeds, self.tables = sample, sample.seeds, tables
        self.schema: Schema = reach.schema
        self.task: Task = reach.task
        self.entity = self.schema.tables[self.task.entity]
        self.names = Context(reach, (), vocabulary)
        self.findings: list[Finding] = []
        self.clearances: list[Clearance] = []
        self.skipped: list[Skipped] = []
        # What checks leave for later ones, and for the ranking.
        self.aggregates: dict[ColumnRef, tuple[Aggregate, Evidence]] = {}
        self.strengths: dict[ColumnRef, float] = {}
        self.parent_fits: dict[ColumnRef, float] = {}  # the share explained of parents' mean labels
        self._glances: dict[str, dict[ColumnRef, Cells]] = {}

    def run(
        self,
        checks: Iterable[str],
        static: Sequence[Finding],
        keep: Callable[[Finding], list[Finding]],
    ) -> None:
        """Run the checks on top of the static findings. `keep` gives what is not suppressed."""
        self.findings += static
        for check in checks:
            for result in import_module(module_name(check)).check(self):
                if isinstance(result, Finding):
                    self.findings += keep(result)
                elif isinstance(result, Clearance):
                    self.clearances.append(result)
                else:
                    self.skipped.append(result)

    @cached_property
    def end(self) -> int:
        """When the data ends, in microseconds."""
        if self.task.as_of:
            return to_micros(self.task.as_of)
        dated = [table for table in self.schema.tables.values() if table.time_column]
        seen = [table for table in dated if table.name in self.reach.routes and table.has_rows]
        last = timespan(self.engine, seen)[1] if seen else 0
        return max(last, int(self.seeds.time.max()))

    @property
    def seen_tables(self) -> list[Table]:
        """The tables of which some sampled prediction sees a row, nearest first."""
        return [self.schema.tables[name] for name in self.tables]

    def routes_to(self, table: str) -> list[Neighbours]:
        return [neighbours for neighbours in self.sample.routes if neighbours.route.table == table]

    def suspects(self, table: Table, *, keys: bool = False) -> list[ColumnRef]:
        """The columns that a model reads and a check may accuse."""
        spared = table.primary_key if keys else table.key_columns
        return [
            ref
            for ref in table.refs
            if ref in self.names.suspects and ref.column not in spared
            if not self.names.is_clock(ref)
        ]

    def cells(self, ref: ColumnRef) -> Cells:
        """A column on the sampled rows of its table."""
        return self.tables[ref.table].columns[ref]

    def exposure(self, table: str) -> Exposure:
        routes = self.routes_to(table)
        seed = np.concatenate([neighbours.seed for neighbours in routes])
        position = np.concatenate([self.tables[table].positions(n) for n in routes])
        tied = np.concatenate([neighbours.is_tied for neighbours in routes])
        return Exposure(seed, position, self.seeds.time[seed], tied)

    def glance(self, table: Table) -> dict[ColumnRef, Cells]:
        """Every column, the target too, on rows drawn from the whole table, visible or not."""
        if table.name not in self._glances:
            rows = self.engine.numbered(table)
            [drawn] = self.engine.arrays(
                f"SELECT {rows.row} FROM {rows.relation} AS r "
                f"ORDER BY {scramble(0, rows.row)}, {rows.row} LIMIT {_GLANCE_ROWS}"
            )
            chosen = np.sort(np.asarray(drawn, np.int64))
            self._glances[table.name] = fetch_rows(self.engine, table, table.refs, chosen)
        return self._glances[table.name]

    def reproducible(self, sql: str) -> str:
        """SQL for a user to run. It keeps the mark of a cell, which a translation would drop."""
        native = self.engine.standalone(sql)
        has_cells = CELL_MARK in sql or (self.labels.names_classes and self.labels.relation in sql)
        return f"{native} {CELL_MARK}" if has_cells and CELL_MARK not in native else native

    def flagged(self) -> dict[ColumnRef, Finding]:
        """The columns with a warning or an error so far, each with its most severe finding."""
        cleared = {clearance.column for clearance in self.clearances}
        leaks = sorted(
            (f for f in self.findings if f.is_leak), key=lambda f: (not f.is_guess, f.severity)
        )
        return {ref: f for f in leaks for ref in f.columns if not (f.is_guess and ref in cleared)}

    def shown(self) -> dict[ColumnRef, Finding]:
        """Those of them that rest on more than names and structure."""
        return {ref: finding for ref, finding in self.flagged().items() if not finding.is_guess}

    def finding(
        self,
        severity: Severity,
        columns: Sequence[ColumnRef],
        message: str,
        remedy: Remedy,
        evidence: Evidence,
        route: Route | None = None,
    ) -> Finding:
        table = columns[0].table if columns else self.entity.name
        seen = self.routes_to(table)
        return Finding(
            task=self.task.name,
            rule=evidence.check,
            severity=severity,
            columns=tuple(columns),
            route=route or (seen[0].route if seen else self.reach.route(table)),
            message=message,
            remedy=remedy,
            evidence=(evidence,),
            location=self.schema.column(columns[0]).location if columns else None,
        )


def from_rows(check: str, summary: str) -> Evidence:
    """Evidence that is a statistic or a remark, with no count of offending rows."""
    return Evidence(check, Basis.ROWS, summary)
