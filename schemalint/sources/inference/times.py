"""The column that says when each row came to exist."""

from collections.abc import Set

from schemalint.model.schema import Column, ColumnRef, Table, ValueKind
from schemalint.vocabulary import Meaning, Vocabulary, words

NEVER_THE_ROW_TIME = {
    Meaning.UPDATE,
    Meaning.PLAN,
    Meaning.BIOGRAPHY,
    Meaning.EXTREME,
    Meaning.CURRENT,
    Meaning.PRIOR,
}
_UPDATE_STAMP = {Meaning.UPDATE, Meaning.EXTREME, Meaning.CURRENT}


def time_column(table: Table, vocabulary: Vocabulary, rewritten: Set[ColumnRef]) -> str | None:
    """`rewritten` are the columns that the schema itself writes again, as ON UPDATE does."""
    ranked = [
        (rank, column.nullable is True, position, column.name)
        for position, column in enumerate(table.columns.values())
        if (rank := _time_rank(table, column, vocabulary)) is not None
        and (rank == 0 or (table.name, column.name) not in rewritten)
    ]
    return min(ranked)[-1] if ranked else None


def _time_rank(table: Table, column: Column, vocabulary: Vocabulary) -> int | None:
    """How surely the column says when its row came to exist, from 0, or None if it does not."""
    if not column.kind.is_time and column.nullable is None:
        return None  # in a data file, a real time would have its type
    if not (column.kind.is_time or vocabulary.may_be_time(column.name)):
        return None
    said = vocabulary.meanings(column.name)
    if not (column.kind.is_time or Meaning.TIME in said):
        return None
    is_stamped = column.nullable is False and column.defaults_to_now
    if said & NEVER_THE_ROW_TIME:
        is_update = said & _UPDATE_STAMP and Meaning.FIRST not in said  # last_seen, not first_seen
        return 5 if is_stamped and not is_update else None
    rank = _name_rank(table, column, said, vocabulary)
    return min(2, 2 if rank is None else rank) if is_stamped else rank


def _name_rank(
    table: Table, column: Column, said: frozenset[Meaning], vocabulary: Vocabulary
) -> int | None:
    name = table.name.rpartition(".")[2]
    subject = vocabulary.terms(name)
    subject = subject[:1] if vocabulary.is_head_first(name) else subject[-1:]
    telling = [
        (phrase, found)
        for phrase, found in vocabulary.phrases(column.name)
        if not found & {Meaning.TIME, Meaning.FILLER}
    ]
    foreign = [found for phrase, found in telling if not any(_akin(phrase, s) for s in subject)]
    says_creation = Meaning.CREATION in said and all(Meaning.CREATION in f for f in foreign)
    if not column.kind.is_time:
        # SQLite keeps times as text or epochs.
        as_text = column.kind is ValueKind.TEXT and not foreign and "time" not in words(column.name)
        if not (says_creation or as_text):
            return None
    is_event = Meaning.EVENT in vocabulary.meanings(" ".join(subject))
    if Meaning.OUTCOME in said:
        # It dates an event only if every row is written with it: refunds.refunded_at.
        always_there = column.nullable is False or (column.nullable is None and not foreign)
        return 4 if is_event and always_there else None
    if says_creation:
        return 0
    if not foreign:
        return 1
    if column.nullable is False or (is_event and column.nullable is None):
        return 2 if Meaning.CREATION in said else 3
    return None


def _akin(word: str, other: str) -> bool:
    """Whether two words share a stem, as refund and refunded do."""
    length = max(min(len(word), len(other)) - 1, 3)
    return word[:length] == other[:length]
