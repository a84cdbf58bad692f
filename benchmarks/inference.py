"""Precision and recall of inferred keys, with the declared ones withheld.

    python benchmarks/inference.py FOLDER [--show NAME]

FOLDER holds one folder of SQL files for each schema. Precision is a lower bound, since a right
guess counts as wrong where the schema declares no key.
"""

import argparse
from copy import deepcopy
from pathlib import Path

from schemalint.errors import SchemalintError
from schemalint.model.schema import Schema, Table, TableKind
from schemalint.sources import read_sources
from schemalint.sources.inference import infer_structure

Keys = set[tuple[object, ...]]


def stored(schema: Schema) -> list[Table]:
    return [table for table in schema.tables.values() if table.kind is TableKind.TABLE]


def foreign_keys(schema: Schema) -> Keys:
    keys = (key for table in stored(schema) for key in table.foreign_keys)
    return {(k.table, *sorted(k.columns), k.references) for k in keys if not k.discriminator}


def primary_keys(schema: Schema) -> Keys:
    return {(table.name, *table.primary_key) for table in stored(schema) if table.primary_key}


def inferred(declared: Schema, *, keep_primary_keys: bool) -> Schema:
    schema = deepcopy(Schema(declared.tables))
    for table in schema.tables.values():
        table.foreign_keys = []
        table.primary_key = table.primary_key if keep_primary_keys else ()
    infer_structure(schema, ())
    return schema


def scores(found: Keys, true: Keys) -> list[float]:
    """Precision and recall. No guess at all scores 0 on both."""
    return [len(found & true) / max(len(keys), 1) for keys in (found, true)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--show", metavar="NAME", help="list the mistakes on one schema")
    options = parser.parse_args()
    print("Precision and recall of: foreign keys | the same with no primary keys | primary keys")
    rows = []
    for folder in sorted(options.folder.glob(f"{options.show or '*'}/")):
        try:
            declared = read_sources([str(folder)], None).schema
        except SchemalintError as error:
            print(f"{folder.name:26} not read: {error}")
            continue
        if not (true := foreign_keys(declared)):
            continue
        found = foreign_keys(inferred(declared, keep_primary_keys=True))
        bare = inferred(declared, keep_primary_keys=False)
        row = scores(found, true) + scores(foreign_keys(bare), true)
        rows.append(row + scores(primary_keys(bare), primary_keys(declared)))
        print(f"{folder.name:26}{len(true):6}", *(f"{score:5.2f}" for score in rows[-1]))
        for label, keys in (("wrong", found - true), ("missed", true - found)):
            for key in sorted(keys) if options.show else ():
                print(label, *key)
    means = (sum(column) / len(rows) for column in zip(*rows, strict=True))
    print(f"{f'mean of {len(rows)}':32}", *(f"{mean:5.2f}" for mean in means))


if __name__ == "__main__":
    main()
