"""Find the stamp, the time of a one-off event, with which a late cell or a child row is written."""

from collections.abc import Iterable
from functools import cache

from schemalint.engines.engine import Engine
from schemalint.engines.sql import count_if, equal_on, quote
from schemalint.model.schema import ColumnRef, ForeignKey, Table, ValueKind
from schemalint.repair.planning.crosstab import FEWEST_ROWS, MOSTLY, STRAY, Crosstab
from schemalint.rules.catalogue import overwritten_state, post_timestamp
from schemalint.rules.reasoning.reading import Reading
from schemalint.vocabulary import Meaning

_SHORTEST_SERIES = 4
_OVERWRITTEN = (Meaning.UPDATE, Meaning.CURRENT, Meaning.EXTREME)


class Stamps:
    def __init__(self, reading: Reading, engine: Engine | None) -> None:
        self._reading, self._engine, self._schema = reading, engine, reading.schema
        self.is_stamp = cache(self._is_stamp)

    def of_table(self, table: Table) -> list[str]:
        return [ref.column for ref in table.refs if self.is_stamp(ref)]

    def of_cell(self, ref: ColumnRef, stamps: Iterable[str]) -> str | None:
        """The stamp that a cell is written with: it is blank, or at its default, until then."""
        engine, table = self._engine, self._schema.tables[ref.table]
        if engine is None or not table.has_rows or self.is_overwritten(ref):
            return None
        rows, text = f"{engine.table(table.name)} AS r", f"CAST(r.{quote(ref.column)} AS TEXT)"
        moves_on = self._reading.column_name(ref).has(Meaning.STATE, Meaning.AGGREGATE)
        moves_on |= self._is_time(ref)
        for stamp in stamps:
            cell = f"r.{quote(stamp)}"
            default = f"(SELECT MIN({text}) AS idle FROM {rows} WHERE {cell} IS NULL) AS d"
            is_written = f"{text} IS NOT NULL AND (d.idle IS NULL OR {text} <> d.idle)"
            counts = Crosstab(engine, f"{rows} CROSS JOIN {default}", cell, is_written)
            if not counts.go_together():
                continue
            [values] = engine.row(
                f"SELECT COUNT(DISTINCT {text}) FROM {rows} WHERE {cell} IS NOT NULL"
            )
            # Such a flag says no more than its stamp. Any other cell may be set at a later step.
            if values == 1 and counts.is_always_present:
                return stamp
            if not ((moves_on and values > 1) or self._is_followed(engine, table, stamp)):
                return stamp
        return None

    def of_rows(self, key: ForeignKey) -> str | None:
        """The parent's stamp that is set just where it has children, or that closes a stay."""
        engine, parent = self._engine, self._schema.tables[key.references]
        if engine is None or not (parent.has_rows and self._schema.tables[key.table].has_rows):
            return None
        keys = ", ".join(map(quote, key.columns))
        linked = equal_on("p", "c", zip(key.referenced_columns, key.columns, strict=True))
        rows = (
            f"{engine.table(parent.name)} AS p LEFT JOIN "
            f"(SELECT DISTINCT {keys} FROM {engine.table(key.table)} AS c) AS c ON {linked}"
        )
        has_children = f"c.{quote(key.columns[0])} IS NOT NULL"
        for stamp in self.of_table(parent):
            counts = Crosstab(engine, rows, f"p.{quote(stamp)}", has_children)
            closes = self._is_process(parent) and counts.mostly_stamped
            if (closes or counts.go_together()) and not self._is_followed(engine, parent, stamp):
                return stamp
        return None

    def is_outcome(self, ref: ColumnRef) -> bool:
        return self._reading.column_name(ref).has(Meaning.OUTCOME)

    def is_overwritten(self, ref: ColumnRef) -> bool:
        return bool(self._reading.column_name(ref).saying(*_OVERWRITTEN, but_not=[Meaning.FIRST]))

    def is_folded(self, ref: ColumnRef) -> bool:
        by_lineage = any(d.column == ref and d.aggregates for d in self._schema.derivations)
        return by_lineage or self._reading.column_name(ref).has(Meaning.AGGREGATE)

    def is_suspect(self, ref: ColumnRef) -> bool:
        """Whether the schema suggests a late cell, also beyond the reach of any task."""
        return any(rule.suspect(self._reading, ref) for rule in (post_timestamp, overwritten_state))

    def _is_stamp(self, ref: ColumnRef, holds_years: bool = False) -> bool:
        """A last login is no stamp: shown at its own time, it says that no other will follow."""
        table, name = self._schema.tables[ref.table], self._reading.column_name(ref)
        if table.time_column and table.columns[table.time_column].kind.is_number:
            return False  # which no date can be compared with
        names_one = name.has(Meaning.OUTCOME, Meaning.CLOSING, Meaning.FIRST)
        return names_one and self._is_event(ref, holds_years) and not self._follows_activity(ref)

    def _is_event(self, ref: ColumnRef, holds_years: bool = False) -> bool:
        """Whether it is the time of some step in its row's life, and no plan or update."""
        return (
            (holds_years or self._is_time(ref))
            and ref.column not in self._schema.tables[ref.table].clocks
            and not (self._reading.column_name(ref).is_settled or self.is_overwritten(ref))
        )

    def _is_time(self, ref: ColumnRef) -> bool:
        """SQLite keeps times as text, and reads any other text as no time."""
        kind = self._schema.column(ref).kind
        is_text = kind == ValueKind.TEXT and self._schema.dialect == "sqlite"
        return kind.is_time or (is_text and self._reading.is_time(ref))

    def _is_process(self, table: Table) -> bool:
        return self._reading.table_name(table.name).ends_with(Meaning.PROCESS)

    def _follows_activity(self, ref: ColumnRef) -> bool:
        """Whether it is set even on rows whose series of children runs on as the data ends.

        What happens once is yet to happen to most of those. A stay or a repair is different: an
        export often holds only those that have ended.
        """
        engine, table = self._engine, self._schema.tables[ref.table]
        if engine is None or self._is_process(table):
            return False
        children = [c for c in self._reading.children.get(table.name, ()) if c.time_column]
        keys = [
            k for c in children if c.has_rows for k in c.foreign_keys if k.references == ref.table
        ]
        for key in keys if table.has_rows else ():
            time = engine.time_of(self._schema.tables[key.table], "c")
            rows, names = f"{engine.table(key.table)} AS c", ", ".join(map(quote, key.columns))
            linked = equal_on("p", "s", zip(key.referenced_columns, key.columns, strict=True))
            active, filled = engine.row(
                f"SELECT COUNT(*), COUNT(p.{quote(ref.column)}) "
                f"FROM {engine.table(ref.table)} AS p "
                f"JOIN (SELECT {names}, MAX({time}) AS __last FROM {rows} GROUP BY {names} "
                f"HAVING COUNT(DISTINCT {time}) >= {_SHORTEST_SERIES}) AS s ON {linked} "
                f"CROSS JOIN (SELECT MIN({time}) AS low, MAX({time}) AS high FROM {rows}) AS span "
                f"WHERE s.__last >= span.high - (span.high - span.low) * {STRAY}"
            )
            if active >= FEWEST_ROWS and filled > MOSTLY * active:
                return True
        return False

    def _is_followed(self, engine: Engine, table: Table, stamp: str) -> bool:
        """Whether another step in the row's life tends to come later."""
        if table.columns[stamp].kind.is_number:
            return False  # a year, which hides its row until the next
        own = engine.micros(f"r.{quote(stamp)}", table.columns[stamp].kind)
        for other in (r.column for r in table.refs if r.column != stamp and self._is_event(r)):
            theirs = engine.micros(f"r.{quote(other)}", table.columns[other].kind)
            both, later = engine.row(
                f"SELECT COUNT({theirs} - {own}), {count_if(f'{theirs} > {own}')} "
                f"FROM {engine.table(table.name)} AS r"
            )
            if later > (1 - MOSTLY) * both:
                return True
        return False
