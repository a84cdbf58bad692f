"""Counts of offending rows for each split, with one of them and the SQL that finds them again.

Conditions speak of the row as `r`, and of the prediction as `l`: its time `l.t` and label `l.y`.
"""

from dataclasses import dataclass

from schemalint.disclosure import CELL_MARK
from schemalint.engines.engine import Engine
from schemalint.engines.sql import count_if, literal, quote
from schemalint.graph import Reach
from schemalint.model.finding import Basis, Evidence
from schemalint.model.route import Route, Step
from schemalint.model.schema import ColumnRef, ForeignKey, Table
from schemalint.model.task import SPLITS
from schemalint.probes.cells import text_of
from schemalint.probes.evidence.case import Case
from schemalint.probes.labels import Labels

_PARTS = (*SPLITS, "all")


@dataclass(frozen=True)
class Tally:
    counts: dict[str, tuple[int, int]]
    example: str | None
    sql: str

    @property
    def hits(self) -> int:
        return sum(hits for hits, _ in self.counts.values())

    @property
    def rows(self) -> int:
        return sum(rows for _, rows in self.counts.values())

    @property
    def share(self) -> float:
        return self.hits / self.rows if self.rows else 0.0

    def __str__(self) -> str:
        return f"{percent(self.share)} of {self.rows:,}"

    def evidence(self, check: str, summary: str) -> Evidence:
        return Evidence(check, Basis.ROWS, summary, self.counts, self.example, self.sql)


def percent(share: float) -> str:
    """Never rounded to none or to all."""
    if share in (0, 1) or 0.01 <= share <= 0.99:
        return f"{share:.0%}"
    return f"{min(max(share, 0.001), 0.999):.1%}"


def tally(case: Case, table: Table, source: str, split: str, hit: str, key: str) -> Tally:
    """Count over `source`, a FROM clause. `key` names a row of `table`."""
    sql = (
        f"SELECT {split} AS split, {count_if(hit)} AS offending, COUNT(*) AS examined, "
        f"MIN(CASE WHEN {hit} THEN {key} END) AS example FROM {source} GROUP BY 1 ORDER BY 1"
    )
    rows = case.engine.rows(sql)
    name = table.primary_key[0] if len(table.primary_key) == 1 else "row"
    examples = [f"{table.name}.{name} = {row[3]}" for row in rows if row[3] is not None]
    counts = {_PARTS[part]: (hits, size) for part, hits, size, _ in rows}
    return Tally(counts, examples[-1] if examples else None, case.reproducible(sql))


def tally_rows(case: Case, table: Table, hit: str, among: str = "TRUE", joins: str = "") -> Tally:
    """Over a whole table, split by each row's own time."""
    source = f"{case.engine.numbered(table).relation} AS r {joins} WHERE {among}"
    split = split_at(case, case.engine.time_of(table, "r"))
    return tally(case, table, source, split, hit, key_of(case, table, "r"))


def split_at(case: Case, time: str | None) -> str:
    """SQL for the split in which a time falls; one part for all, where splits are not by time."""
    if not (time and case.labels.starts):
        return f"CAST({len(SPLITS)} AS INTEGER)"  # a bare number would be read as a position
    validation, test = case.labels.starts
    return f"CASE WHEN {time} >= {test} THEN 2 WHEN {time} >= {validation} THEN 1 ELSE 0 END"


def tally_predictions(
    case: Case, route: Route, hit: str, among: str = "TRUE", joins: str = ""
) -> Tally:
    """Over every labelled row and each row that it sees along a route."""
    source = f"{predictions(case, route)} {joins} WHERE {among}"
    return tally(
        case, case.entity, source, "l.split", hit, key_of(case, case.entity, alias(route, 0))
    )


def predictions(case: Case, route: Route) -> str:
    return joined_labels(case.engine, case.reach, case.labels, route)


def joined_labels(engine: Engine, reach: Reach, labels: Labels, route: Route) -> str:
    """A FROM clause: the labels, joined along the route to the rows that each may see."""
    entity = engine.numbered(reach.schema.tables[route.start])
    first = alias(route, 0)
    sql = (
        f"{labels.relation} AS l JOIN {entity.relation} AS {first} "
        f"ON {first}.{entity.row} = l.entity_row"
    )
    for hop, step in enumerate(route.steps, start=1):
        table, name = reach.schema.tables[step.destination], alias(route, hop)
        sql += f" JOIN {engine.numbered(table).relation} AS {name}"
        sql += f" ON {engine.link(step, alias(route, hop - 1), name)}"
        if reach.is_timed and (time := engine.time_of(table, name)):
            sql += f" AND {time} {'<=' if reach.task.ties_visible else '<'} l.t"
    return sql


def parent_join(case: Case, key: ForeignKey, child: str = "r", parent: str = "p") -> str:
    link = case.engine.link(Step(key, False), child, parent)
    return f"JOIN {case.engine.table(key.references)} AS {parent} ON {link}"


def alias(route: Route, hop: int) -> str:
    return "r" if hop == route.hops else f"r{hop}"


def key_of(case: Case, table: Table, name: str) -> str:
    key = table.primary_key
    return f"{name}.{quote(key[0]) if len(key) == 1 else case.engine.numbered(table).row}"


def cell(case: Case, ref: ColumnRef, name: str = "r") -> str:
    """SQL for a cell as the sample holds it: a float, or text."""
    return case.engine.number(case.schema.column(ref), name) or text_of(ref.column, name)


def constant(value: str | float) -> str:
    """A value that came from the rows, marked so that reports withhold its SQL."""
    if isinstance(value, str):
        return f"{literal(value)} {CELL_MARK}"
    return f"CAST('{float(value)!r}' {CELL_MARK} AS DOUBLE)"
