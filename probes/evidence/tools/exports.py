"""The same rows in two exports, which may be held by different engines."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

from schemalint.engines.engine import Engine
from schemalint.engines.sql import literal, quote, scramble
from schemalint.model.schema import Column, Table, ValueKind, match_name
from schemalint.probes.cells import COLUMNS_PER_QUERY
from schemalint.probes.evidence.case import Snapshot

_NEWEST, _AT_RANDOM = 2000, 1000  # cells mostly change while their row is young
_CHARACTERS = 5000
_SEPARATOR = "\x1f"


@dataclass(frozen=True)
class Paired:
    """Sampled rows whose key is in both exports. Times are in microseconds."""

    keys: list[tuple[str, ...]]
    columns: dict[str, tuple[Column, Column]]  # older and newer
    old: dict[str, list[Any]]
    new: dict[str, list[Any]]
    sampled: int


def pair_rows(previous: Snapshot, older: Table, engine: Engine, table: Table) -> Paired | None:
    """None if the older table lacks the key's columns."""
    columns = {
        name: (older.columns[match], column)
        for name, column in table.columns.items()
        if (match := match_name(name, older.columns))
    }
    if not set(table.primary_key) <= set(columns):
        return None
    keys = [columns.pop(name) for name in table.primary_key]
    old_key = _key(previous.engine, keys)
    new_key = _key(engine, [(new, old) for old, new in keys])

    rows = previous.engine.numbered(replace(older, primary_key=()))
    age = f"r.{rows.row}"
    if clock := columns.get(table.time_column or ""):
        age = _cell(previous.engine, *clock)
    elif keys[0][0].kind.is_number:
        age = f"r.{quote(keys[0][0].name)}"
    orders = {f"{age} DESC NULLS LAST": _NEWEST, scramble(0, f"r.{rows.row}"): _AT_RANDOM}
    drawn = {
        key
        for order, limit in orders.items()
        for (key,) in previous.engine.rows(
            f"SELECT {old_key} FROM {rows.relation} AS r ORDER BY {order}, 1 LIMIT {limit}"
        )
        if key is not None and "\0" not in key
    }
    wanted = f"({', '.join(map(literal, sorted(drawn))) or 'NULL'})"
    pairs = list(columns.values())
    old = _fetch(previous.engine, older, old_key, wanted, pairs)
    new = _fetch(engine, table, new_key, wanted, [(new, old) for old, new in pairs])
    both = sorted(old.keys() & new.keys(), key=lambda key: (len(key), key))
    before, after = (
        {name: [side[key][place] for key in both] for place, name in enumerate(columns)}
        for side in (old, new)
    )
    return Paired([tuple(k.split(_SEPARATOR)) for k in both], columns, before, after, len(drawn))


def key_parts(engine: Engine, columns: list[tuple[Column, Column]]) -> list[str]:
    """SQL for each column of a key, as text that both exports spell alike."""
    parts = []
    for own, other in columns:
        cell = f"r.{quote(own.name)}"
        if own.kind.is_time or other.kind.is_time:
            cell = engine.micros(cell, own.kind)
        elif own.kind == ValueKind.DECIMAL and other.kind == ValueKind.INTEGER:
            cell = f"CAST({cell} AS BIGINT)"
        elif own.kind == ValueKind.DECIMAL:
            cell = f"CAST({cell} AS DOUBLE)"
        elif own.kind == ValueKind.BOOLEAN:
            cell = f"CAST({engine.number(own, 'r')} AS INTEGER)"
        parts.append(f"CAST({cell} AS TEXT)")
    return parts


def _key(engine: Engine, columns: list[tuple[Column, Column]]) -> str:
    return f"({f' || {literal(_SEPARATOR)} || '.join(key_parts(engine, columns))})"


def _cell(engine: Engine, own: Column, other: Column) -> str:
    cell = f"r.{quote(own.name)}"
    if own.kind.is_time or other.kind.is_time:
        return engine.micros(cell, own.kind)
    if own.kind == ValueKind.INTEGER:
        return cell  # a float would lose the last digits of a long one
    return engine.number(own, "r") or f"SUBSTRING(CAST({cell} AS TEXT), 1, {_CHARACTERS})"


def _fetch(
    engine: Engine, table: Table, key: str, wanted: str, columns: list[tuple[Column, Column]]
) -> dict[str, list[Any]]:
    """Cells by key, without the keys that repeat."""
    cells, found = [_cell(engine, *pair) for pair in columns], dict[str, list[Any]]()
    for start in range(0, len(cells) or 1, COLUMNS_PER_QUERY):
        rows = engine.rows(
            f"SELECT {', '.join([key, *cells[start : start + COLUMNS_PER_QUERY]])} "
            f"FROM {engine.table(table.name)} AS r WHERE {key} IN {wanted}"
        )
        uses = Counter(row[0] for row in rows)
        for name, *values in rows:
            if uses[name] == 1:
                found.setdefault(name, []).extend(values)
    return found
