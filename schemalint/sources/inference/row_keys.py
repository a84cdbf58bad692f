"""Keys from the rows: a primary key is unique, and a foreign key's values are among its parent's.

Any small number is among the keys 0..n-1, so inclusion counts only as far as chance cannot explain
it. Names make up the rest.
"""

import math
from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING

from schemalint.engines.sql import quote
from schemalint.model.schema import Column, ForeignKey, Skipped, Table, ValueKind
from schemalint.sources.inference.keys import primary_key
from schemalint.sources.inference.naming import split_identifier, terms, types_agree

if TYPE_CHECKING:
    from schemalint.engines.engine import Engine

SAMPLED_ROWS = 50_000
_SAMPLED_VALUES = 500
_INCLUDED = 0.9  # exports have dangling keys
_INCLUDED_IF_NAMED = 0.5
_REFUTED = 0.05
_SPARSE = 0.5
_SURPRISE = math.log(1e6)
_FEWEST_DENSE_KEYS = 30  # below this, any code or count may fill the parent's range


@dataclass(frozen=True)
class _Sample:
    table: Table
    column: Column
    distinct: int
    low: int | None
    high: int | None


@dataclass(frozen=True)
class _Match:
    parent: Table
    found: int  # of the sampled values
    keys: int
    keys_in_range: int  # from the column's least value to its greatest


def settle_primary_keys(
    engine: "Engine", tables: list[Table], subjects: dict[str, set[str]]
) -> None:
    holders = Counter(terms(name) for table in tables for name in table.columns)
    for table in (table for table in tables if not table.primary_key):
        named = primary_key(table, subjects[table.name])
        ranks = {
            name: (name != named, not _is_identifier(name), place > 0, holders[terms(name)] < 2)
            for place, (name, column) in enumerate(table.columns.items())
            # In a lone file, a key that no name vouches for links nothing and would hide a column.
            if name == named
            or (len(tables) > 1 and column.kind in (ValueKind.INTEGER, ValueKind.TEXT))
        }
        likely = sorted((name for name in ranks if not all(ranks[name])), key=ranks.__getitem__)
        relation = engine.table(table.name)
        screened = _unique(engine, f"(SELECT * FROM {relation} LIMIT {SAMPLED_ROWS})", likely)
        if key := next((name for name in screened if _unique(engine, relation, [name])), None):
            table.primary_key, table.primary_key_inferred = (key,), True


def settle_foreign_keys(engine: "Engine", tables: list[Table], skipped: list[Skipped]) -> None:
    """Drop the keys that names suggest and rows refute, and add those that the rows show."""
    if len(tables) < 2:
        return
    samples, values = _sample(engine, tables)
    matches: dict[int, list[_Match]] = {}
    for parent in (table for table in tables if len(table.primary_key) == 1 and samples):
        for place, match in _match(engine, parent, samples, values).items():
            matches.setdefault(place, []).append(match)
    for place, sample in samples.items():
        table, name, found = sample.table, sample.column.name, matches.get(place, [])
        shares = {match.parent.name: match.found / sample.distinct for match in found}
        for key in [key for key in table.foreign_keys if key.columns == (name,)]:
            if key.inferred and not key.discriminator and shares.get(key.references, 0) < _REFUTED:
                table.foreign_keys.remove(key)
                why = f"its values are not in {key.references}; declare it if it is a key"
                skipped.append(Skipped(f"{table.name}.{name} as a key", why))
        if any(name in key.columns for key in table.foreign_keys):
            continue
        scored = [(score, m.parent) for m in found if (score := _evidence(sample, m))]
        best = [owner for score, owner in scored if score == max(each for each, _ in scored)]
        if len(best) == 1:
            link = ForeignKey(table.name, (name,), best[0].name, best[0].primary_key, True)
            table.foreign_keys.append(link)


def _is_identifier(name: str) -> bool:
    """`paid` and `valid` end like one, which is not enough."""
    parts = split_identifier(name)
    return bool(parts and (len(terms(name)) > 1 or not parts[0]))


def _unique(engine: "Engine", relation: str, names: list[str]) -> list[str]:
    if not names:
        return []
    tests = ", ".join(f"COUNT(DISTINCT {quote(name)}) = COUNT(*)" for name in names)
    verdicts = engine.row(f"SELECT {tests} FROM {relation}")
    return [name for name, holds in zip(names, verdicts, strict=True) if holds]


def _text(column: Column) -> str:
    """Whole numbers with gaps are often stored as floats, so 7.0 must match 7."""
    cell = quote(column.name)
    if column.kind is ValueKind.DECIMAL:
        return rf"regexp_replace(CAST({cell} AS VARCHAR), '\.0+$', '')"
    return f"CAST({cell} AS VARCHAR)"


def _sample(engine: "Engine", tables: list[Table]) -> tuple[dict[int, _Sample], str]:
    """Some distinct values of each column that could be a key, and a relation that holds them."""
    columns: list[tuple[Table, Column]] = []
    parts = ["SELECT 0 AS place, '' AS value, 0::HUGEINT AS low, 0::HUGEINT AS high WHERE false"]
    for table in tables:
        own = [c for c in table.columns.values() if c.kind.is_number or c.kind is ValueKind.TEXT]
        if not own:
            continue
        relation = engine.table(table.name)
        step = engine.row(f"SELECT COUNT(*) FROM {relation}")[0] * len(own) // (10 * SAMPLED_ROWS)
        rows = engine.numbered(table)
        cells = (
            f"SELECT DISTINCT UNNEST(range({len(columns)}, {len(columns) + len(own)})) AS place, "
            f"UNNEST([{', '.join(map(_text, own))}]) AS value "
            f"FROM {rows.relation} WHERE hash({rows.row}) % {step + 1} = 0"
        )
        number = "TRY_CAST(value AS HUGEINT)"
        parts.append(
            "SELECT * FROM "
            + engine.stage(
                f"SELECT place, UNNEST(ARG_MIN(value, hash(value), {_SAMPLED_VALUES})) AS value, "
                f"MIN({number}) AS low, MAX({number}) AS high FROM ({cells}) "
                "WHERE value IS NOT NULL GROUP BY place"
            )
        )
        columns += [(table, column) for column in own]
    values = f"({' UNION ALL '.join(parts)})"
    totals = f"SELECT place, COUNT(*), MIN(low), MAX(high) FROM {values} GROUP BY 1 ORDER BY 1"
    return {place: _Sample(*columns[place], *rest) for place, *rest in engine.rows(totals)}, values


def _match(
    engine: "Engine", parent: Table, samples: dict[int, _Sample], values: str
) -> dict[int, _Match]:
    """Two scans of the parent's key, however many columns are tried against it."""
    key, relation = parent.columns[parent.primary_key[0]], engine.table(parent.name)
    counts = engine.rows(
        f"SELECT place, COUNT(DISTINCT value) FROM {values} JOIN "
        f"(SELECT {_text(key)} AS value FROM {relation}) USING (value) GROUP BY place"
    )
    found = dict(counts)
    ranged = [
        place
        for place, count in found.items()
        if key.kind.is_number
        and samples[place].low is not None
        and count >= _INCLUDED * samples[place].distinct
    ]
    within = "".join(
        f", COUNT(*) FILTER ({quote(key.name)} BETWEEN {samples[p].low} AND {samples[p].high})"
        for p in ranged
    )
    keys, *in_range = engine.row(f"SELECT COUNT(*){within} FROM {relation}")
    spans = dict(zip(ranged, in_range, strict=True))
    return {p: _Match(parent, count, keys, spans.get(p, 0)) for p, count in found.items()}


def _evidence(sample: _Sample, match: _Match) -> tuple[int, float] | None:
    """How well the column fits the parent: the kind of evidence, then its strength."""
    table, column, parent = sample.table, sample.column, match.parent
    key = parent.columns[parent.primary_key[0]]
    share = match.found / sample.distinct
    if not types_agree(column, key) or (parent is table and column is key):
        return None
    is_namesake = terms(column.name) == terms(key.name) != ("id",)
    if table.primary_key == (column.name,):
        # One row for each of the parent's: the table that has all the values is the parent.
        is_parent = (-match.keys, len(parent.name), parent.name) < (
            -sample.distinct if sample.distinct < _SAMPLED_VALUES else -match.keys,
            len(table.name),
            table.name,
        )
        is_child = any(link.references == table.name for link in parent.foreign_keys)
        fits = is_namesake and _is_identifier(key.name) and share >= _INCLUDED
        return (3, match.keys) if fits and is_parent and not is_child else None
    if is_namesake and share >= _INCLUDED_IF_NAMED:
        return 3, share
    if share < _INCLUDED or sample.distinct < 2:
        return None
    if not key.kind.is_number:
        return 2, match.found / match.keys
    if sample.low is None or sample.high is None or not match.keys_in_range:
        return None
    density = match.keys_in_range / (sample.high - sample.low + 1)
    # Values that crowd at the low end of a range are included far more often than chance says.
    is_sparse = density < (share if _is_identifier(column.name) else _SPARSE)
    is_explained = share < 1 and not _is_identifier(column.name)  # by outliers past the last key
    if is_sparse and not is_explained and -match.found * math.log(density / share) >= _SURPRISE:
        return 2, -density
    span = match.keys_in_range / match.keys
    if match.keys >= _FEWEST_DENSE_KEYS and share == 1:
        if _is_identifier(column.name) and span >= _INCLUDED and sample.distinct >= 10:
            return 1, span
        if match.found == match.keys > 2 * _FEWEST_DENSE_KEYS:  # more than minutes or weeks
            return 1, span
    return None
