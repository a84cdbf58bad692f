"""Precision and recall of keys and time columns inferred from rows.

    python benchmarks/row_inference.py CORPUS [--verbose]

CORPUS holds RelBench data sets. Each is tried as it is, with its keys scattered over a wide range,
and with scattered keys and neutral names.
"""

import argparse
from collections import Counter
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from schemalint.engines.sql import literal, quote
from schemalint.model.schema import Schema
from schemalint.project import load_project
from schemalint.sources import read_sources

Facts = set[tuple[str, ...]]
Names = dict[tuple[str, ...], str]


def facts(schema: Schema, names: Names) -> dict[str, Facts]:
    def named(table: str, column: str) -> tuple[str, str]:
        return names.get((table,), table), names.get((table, column), column)

    tables = schema.tables.values()
    return {
        "foreign keys": {
            (*named(t.name, k.columns[0]), named(k.references, "")[0])
            for t in tables
            for k in t.foreign_keys
        },
        "primary keys": {named(t.name, t.primary_key[0]) for t in tables if t.primary_key},
        "time columns": {named(t.name, t.time_column) for t in tables if t.time_column},
    }


def scatter(case: Path, schema: Schema, folder: Path, *, neutral: bool) -> Names:
    """Copy the tables with each key multiplied modulo a prime. Returns the original names."""
    factors = {name: 48_271 + 7_919 * place for place, name in enumerate(schema.tables)}
    names: Names = {}
    with duckdb.connect() as database:
        for number, table in enumerate(schema.tables.values()):
            owners = dict.fromkeys(table.primary_key, table.name)
            owners |= {key.columns[0]: key.references for key in table.foreign_keys}
            name, cells = f"t{number}" if neutral else table.name, []
            names[name,] = table.name
            for place, column in enumerate(table.columns):
                alias, cell = f"c{number}x{place}" if neutral else column, quote(column)
                names[name, alias] = column
                if column in owners:
                    cell = f"({cell} + 1) * {factors[owners[column]]} % 9999991"
                cells.append(f"{cell} AS {quote(alias)}")
            rows = literal(str(case / "db" / f"{table.name}.parquet"))
            path = literal(str(folder / f"{name}.parquet"))
            database.execute(f"COPY (SELECT {', '.join(cells)} FROM {rows}) TO {path}")
    return names


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()
    for version in ("as published", "scattered", "scattered, neutral names"):
        counts: Counter[tuple[str, str]] = Counter()
        for case in sorted(path.parent for path in options.corpus.glob("*/manifest.yaml")):
            source = read_sources([str(case)], None)
            assert source.connect
            with closing(source.connect()), TemporaryDirectory() as scratch:
                folder, names = case / "db", {}
                if version != "as published":
                    folder = Path(scratch)
                    names = scatter(case, source.schema, folder, neutral="neutral" in version)
                found = facts(load_project([str(folder)], {"isolated": True}).source.schema, names)
            for kind, true in facts(source.schema, {}).items():
                counts[kind, "right"] += len(true & found[kind])
                counts[kind, "found"] += len(found[kind])
                counts[kind, "true"] += len(true)
                if options.verbose and true != found[kind]:
                    print(f"  {kind}: wrong {found[kind] - true}, missed {true - found[kind]}")
        for kind in dict.fromkeys(kind for kind, _ in counts):
            right, guessed, total = (counts[kind, part] for part in ("right", "found", "true"))
            scores = f"precision {right / max(guessed, 1):.2f}, recall {right / total:.2f}"
            print(f"{version}: {total} {kind}, {scores}", flush=True)


if __name__ == "__main__":
    main()
