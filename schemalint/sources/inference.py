"""Fill in the keys and time columns that a source leaves unsaid, from names and types."""

from collections import defaultdict
from collections.abc import Collection

from schemalint.model.schema import Column, ForeignKey, Schema, Table, TableKind, ValueKind
from schemalint.vocabulary import Meaning, Vocabulary, singular, words

_LAYER_PREFIXES = {"dim", "fact", "fct", "raw", "stg", "tbl"}  # not part of what a table holds
_KEY_KINDS = {ValueKind.INTEGER, ValueKind.DECIMAL, ValueKind.TEXT, ValueKind.OTHER}
_NEVER_THE_ROW_TIME = {
    Meaning.UPDATE,
    Meaning.PLAN,
    Meaning.BIOGRAPHY,
    Meaning.EXTREME,
    Meaning.CURRENT,
    Meaning.PRIOR,
}


def infer_structure(schema: Schema, declared_times: Collection[str]) -> None:
    """Add what is missing, marked as inferred. Tables in `declared_times` keep their time."""
    tables = [table for table in schema.tables.values() if table.kind is not TableKind.PARTITION]
    stored = [table for table in tables if table.kind is TableKind.TABLE]
    subjects = _subjects(stored)
    for table in stored:
        if not table.primary_key and (key := _primary_key(table, subjects[table.name])):
            table.primary_key, table.primary_key_inferred = (key,), True
    parents = _Parents(stored, subjects)
    for table in tables:
        linked = {name for key in table.foreign_keys for name in key.columns}
        for column in table.columns.values():
            if column.name not in linked and (parent := parents.of(table, column)):
                table.foreign_keys.append(
                    ForeignKey(table.name, (column.name,), parent.name, parent.primary_key, True)
                )
        if table.time_column is None and table.name not in declared_times:
            table.time_column = _time_column(table)
            table.time_inferred = table.time_column is not None


def _terms(name: str) -> tuple[str, ...]:
    return Vocabulary.default().terms(name)


def _spelling(terms: tuple[str, ...]) -> str:
    """One spelling for a name in any casing, singular (movie, city) or plural."""
    return "".join(term[:-2] + "y" if term.endswith("ie") else term for term in terms)


def _subjects(tables: list[Table]) -> dict[str, set[str]]:
    """What a key may call each table: its name, with and without a prefix that says nothing."""
    terms = {table.name: _terms(table.name.rpartition(".")[2]) for table in tables}
    starts = {found[:1] for found in terms.values()}
    all_prefixed = len(tables) > 1 and len(starts) == 1 and all(t[1:] for t in terms.values())
    return {
        name: {_spelling(found)}
        | ({_spelling(found[1:])} if all_prefixed or _LAYER_PREFIXES & {*found[:1]} else set())
        for name, found in terms.items()
    }


def _split_identifier(name: str) -> tuple[tuple[str, ...], str] | None:
    """`billing_user_id` as (billing, user) and id, or None if the name is not an identifier's."""
    terms = _terms(name)
    if terms and words(name)[-1].endswith("ids"):
        return None  # a list of them
    if terms and Meaning.IDENTIFIER in _meanings(terms[-1]):
        return terms[:-1], terms[-1]
    if terms[:1] == ("id",):
        return terms[1:], "id"
    if len(terms) == 1 and terms[0].endswith("id"):  # run together; it counts if a table fits
        return (singular(terms[0][:-2]),), "id"
    return None


def _meanings(name: str) -> frozenset[Meaning]:
    return Vocabulary.default().meanings(name)


def _primary_key(table: Table, subjects: set[str]) -> str | None:
    ranked = []
    for position, column in enumerate(table.columns.values()):
        if column.kind in _KEY_KINDS and (parts := _split_identifier(column.name)):
            stem, suffix = parts
            # A `number` or a `key` is often an ordinary value, so it must lead its table.
            if (not stem or _spelling(stem) in subjects) and (suffix == "id" or position == 0):
                ranked.append((suffix != "id", position, column.name))
    return min(ranked)[-1] if ranked else None


class _Parents:
    """The tables that have a one-column key, by the names that a column may refer to them with."""

    def __init__(self, tables: list[Table], subjects: dict[str, set[str]]) -> None:
        self._by_subject: dict[str, list[Table]] = defaultdict(list)
        self._by_key_name: dict[str, list[Table]] = defaultdict(list)
        for table in tables:
            if len(table.primary_key) != 1:
                continue
            for subject in subjects[table.name]:
                self._by_subject[subject].append(table)
            terms = _terms(table.primary_key[0])
            borrowed = any(key.columns == table.primary_key for key in table.foreign_keys)
            if len(terms) > 1 and not borrowed:
                self._by_key_name[_spelling(terms)].append(table)

    def of(self, table: Table, column: Column) -> Table | None:
        if column.kind not in _KEY_KINDS:
            return None
        candidates = [p for p in self._named(table, column) if _types_agree(column, p)]
        if len(candidates) > 1:  # one name in several schemas
            home = table.name.rpartition(".")[0]
            candidates = [p for p in candidates if home and p.name.rpartition(".")[0] == home]
        if len(candidates) != 1:
            return None
        is_own_key = candidates[0] is table and table.primary_key == (column.name,)
        return None if is_own_key else candidates[0]

    def _named(self, table: Table, column: Column) -> list[Table]:
        stem, suffix = _split_identifier(column.name) or ((), "")
        if found := self._tables(stem, suffix):
            return found
        if table.primary_key == (column.name,):
            return []
        if found := self._by_key_name.get(_spelling(_terms(column.name)), []):
            return found
        if any(_terms(other) == (*stem, "type") for other in table.columns):
            return []  # polymorphic: its table differs from row to row
        if stem == ("parent",) and suffix == "id" and len(table.primary_key) == 1:
            return [table]
        for start in range(1, len(stem)):  # a role comes first, as in billing_user_id
            if found := self._tables(stem[start:], suffix):
                # On its own table, such a column is mostly the row's id in another system.
                return [p for p in found if p is not table or stem[0] == "parent"]
        return []

    def _tables(self, stem: tuple[str, ...], suffix: str) -> list[Table]:
        tables = self._by_subject.get(_spelling(stem), []) if stem else []
        return [t for t in tables if suffix == "id" or suffix in _terms(t.primary_key[0])]


def _types_agree(column: Column, parent: Table) -> bool:
    key = parent.columns[parent.primary_key[0]]
    # Whole numbers with gaps are often stored as floats, and a column may have no type at all.
    both_numbers = column.kind.is_number and key.kind.is_number
    untyped = any(c.kind is ValueKind.OTHER and not c.declared_type for c in (column, key))
    return column.kind is key.kind or both_numbers or untyped


def _time_column(table: Table) -> str | None:
    ranked = [
        (rank, column.nullable is True, position, column.name)
        for position, column in enumerate(table.columns.values())
        if (rank := _time_rank(table, column)) is not None
    ]
    return min(ranked)[-1] if ranked else None


def _time_rank(table: Table, column: Column) -> int | None:
    """How surely the column says when its row came to exist, from 0, or None if it does not."""
    meanings = _meanings(column.name)
    if meanings & _NEVER_THE_ROW_TIME or not (column.kind.is_time or Meaning.TIME in meanings):
        return None
    subject = _terms(table.name.rpartition(".")[2])[-1:]
    telling = [
        (phrase, found)
        for phrase, found in Vocabulary.default().phrases(column.name)
        if not found & {Meaning.TIME, Meaning.FILLER}
    ]
    foreign = [found for phrase, found in telling if not any(_akin(phrase, s) for s in subject)]
    says_creation = Meaning.CREATION in meanings and all(Meaning.CREATION in f for f in foreign)
    if not column.kind.is_time:
        # SQLite keeps times as text or epochs. In a data file, a real time would have its type.
        as_text = column.kind is ValueKind.TEXT and not foreign and "time" not in words(column.name)
        if column.nullable is None or not (says_creation or as_text):
            return None
    is_event = Meaning.EVENT in _meanings(" ".join(subject))
    if Meaning.OUTCOME in meanings:
        # It dates an event only if every row is written with it: refunds.refunded_at.
        always_there = column.nullable is False or (column.nullable is None and not foreign)
        return 4 if is_event and always_there else None
    if says_creation:
        return 0
    if not foreign:
        return 1
    if column.nullable is False or (is_event and column.nullable is None):
        return 2 if Meaning.CREATION in meanings else 3
    return None


def _akin(word: str, other: str) -> bool:
    """Whether two words share a stem, as refund and refunded do."""
    length = max(min(len(word), len(other)) - 1, 3)
    return word[:length] == other[:length]
