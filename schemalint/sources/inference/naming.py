"""How tables and the columns that refer to them are named."""

from collections import Counter
from functools import cache

from schemalint.model.schema import Column, Table, ValueKind
from schemalint.vocabulary import Meaning, Vocabulary, singular, words

Terms = tuple[str, ...]

KEY_KINDS = {ValueKind.INTEGER, ValueKind.DECIMAL, ValueKind.TEXT, ValueKind.OTHER}
_LAYER_PREFIXES = {"dim", "fact", "fct", "raw", "stg", "tbl"}  # not part of what a table holds


@cache
def terms(name: str) -> Terms:
    return Vocabulary.default().terms(name)


@cache
def meanings(name: str) -> frozenset[Meaning]:
    return Vocabulary.default().meanings(name)


def table_terms(table: Table) -> Terms:
    return terms(table.name.rpartition(".")[2])


@cache
def spelling(parts: Terms) -> str:
    """One spelling for a name in any casing, singular (movie, city) or plural."""
    return "".join(term[:-2] + "y" if term.endswith("ie") else term for term in parts)


def table_subjects(tables: list[Table]) -> dict[str, set[str]]:
    """What a key may call each table: its name, with and without a prefix that says nothing."""
    named = {table.name: table_terms(table) for table in tables}
    starts = Counter(found[0] for found in named.values() if found[1:])
    whole = {found[0] for found in named.values() if len(found) == 1}
    common = {
        s for s, uses in starts.items() if uses > max(1, 0.8 * len(tables)) and s not in whole
    }
    silent = _LAYER_PREFIXES | common
    return {
        name: {spelling(found)} | ({spelling(found[1:])} if silent & {*found[:1]} else set())
        for name, found in named.items()
    }


@cache
def split_identifier(name: str) -> tuple[Terms, str] | None:
    """`billing_user_id` as (billing, user) and id, or None if the name is not an identifier's."""
    parts = terms(name)
    if not parts or words(name)[-1].endswith("ids"):
        return None  # a list of them
    if Meaning.IDENTIFIER in meanings(parts[-1]):
        return parts[:-1], parts[-1]
    if parts[0] in ("id", "fk"):
        return parts[1:], "id"
    if len(parts) == 1 and parts[0].endswith("id"):  # run together; it counts if a table fits
        return (singular(parts[0][:-2]),), "id"
    return None


def types_agree(column: Column, key: Column) -> bool:
    # Whole numbers with gaps are often stored as floats, and a column may have no type at all.
    both_numbers = column.kind.is_number and key.kind.is_number
    untyped = any(c.kind is ValueKind.OTHER and not c.declared_type for c in (column, key))
    return column.kind is key.kind or both_numbers or untyped
