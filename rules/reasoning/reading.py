"""A schema as the rules read it, with or without a task."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property, wraps
from typing import TypeVar, cast

from schemalint.model.schema import ColumnRef, Schema, Table, TableKind, ValueKind
from schemalint.rules.reasoning.lineage import Lineage
from schemalint.rules.reasoning.names import Name
from schemalint.vocabulary import Meaning, Vocabulary

T = TypeVar("T")

_CLAUSE_END = re.compile(r"[;:,(]|\.\s|\s-\s")
_LONGEST_GLOSS = 10  # words; a longer clause explains a column rather than naming it


class Reading:
    def __init__(self, schema: Schema, vocabulary: Vocabulary) -> None:
        self.schema = schema
        self.lineage = Lineage(schema)
        self.entity: Table | None = None
        self.is_timed = True
        self.predicts_at_creation = True
        self.prediction_columns: list[ColumnRef] = []
        self.memo: dict[tuple[object, str], object] = {}
        self._vocabulary = vocabulary.for_names(
            text for table in schema.tables.values() for text in _texts(table)
        )
        self._names: dict[str, Name] = {}
        self._glosses: dict[tuple[str, str], Name] = {}

    @cached_property
    def stored_tables(self) -> list[Table]:
        return [table for table in self.schema.tables.values() if table.kind == TableKind.TABLE]

    @cached_property
    def children(self) -> dict[str, list[Table]]:
        """The tables that refer to each table."""
        found = defaultdict(list)
        for table in self.schema.tables.values():
            if table.kind != TableKind.PARTITION:
                for parent in dict.fromkeys(key.references for key in table.foreign_keys):
                    found[parent].append(table)
        return found

    def name(self, text: str) -> Name:
        if text not in self._names:
            self._names[text] = Name(text, self._vocabulary)
        return self._names[text]

    def table_name(self, table: str) -> Name:
        """The table's name without its schema prefix, or its comment where the name is a code."""
        found = self.schema.tables.get(table)
        return self._glossed(table.rpartition(".")[2], found.comment if found else "")

    def column_name(self, ref: ColumnRef) -> Name:
        """The column's name, or its comment where the name is a code."""
        return self._glossed(ref.column, self.schema.column(ref).comment)

    def comment(self, ref: ColumnRef) -> Name:
        return self.name(self.schema.column(ref).comment)

    def _glossed(self, text: str, comment: str) -> Name:
        if not comment:
            return self.name(text)
        if (text, comment) not in self._glosses:
            name, gloss = self.name(text), self.name(_CLAUSE_END.split(comment)[0])
            is_gloss = (
                name.is_opaque and not gloss.is_remark and 0 < len(gloss.phrases) <= _LONGEST_GLOSS
            )
            self._glosses[text, comment] = gloss if is_gloss else name
        return self._glosses[text, comment]

    def is_settled(self, ref: ColumnRef) -> bool:
        """Whether the name or the comment says that the value is fixed by the time its row is."""
        if timing := self.comment(ref).timing:
            return timing == Meaning.FROZEN
        return self.column_name(ref).is_settled

    def is_clock(self, ref: ColumnRef) -> bool:
        """Whether the column dates its row or the prediction."""
        return ref.column in self.schema.tables[ref.table].clocks or ref in self.prediction_columns

    def is_time(self, ref: ColumnRef) -> bool:
        """Whether the column holds a point in time, whatever type it is stored in."""
        kind = self.schema.column(ref).kind
        if kind.is_time or kind == ValueKind.BOOLEAN:
            return kind.is_time
        return self.column_name(ref).ends_with(Meaning.TIME)

    def is_required(self, ref: ColumnRef) -> bool:
        """Whether the row cannot be inserted without a value for the column."""
        column = self.schema.column(ref)
        return column.nullable is False and column.default is None

    def is_new_row(self, table: Table) -> bool:
        """Whether this is the entity table, with the prediction made as a row is written."""
        return table is self.entity and self.predicts_at_creation


def _texts(table: Table) -> Iterator[str]:
    yield from (table.name, table.comment)
    for column in table.columns.values():
        yield from (column.name, column.comment)


def per_table(question: Callable[[Reading, Table], T]) -> Callable[[Reading, Table], T]:
    """Answer once for each table, since rules ask for each of its columns."""

    @wraps(question)
    def remembered(reading: Reading, table: Table) -> T:
        key = (question, table.name)
        if key not in reading.memo:
            reading.memo[key] = question(reading, table)
        return cast(T, reading.memo[key])

    return remembered
