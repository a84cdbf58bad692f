"""Keys whose parent differs from row to row: `owner_id` beside `owner_type`."""

import json
import re
from collections.abc import Iterable, Iterator

from schemalint.model.schema import Column, ColumnRef, ForeignKey, Schema, Skipped, Table, TableKind
from schemalint.sources.inference.keys import Parents
from schemalint.sources.inference.naming import KEY_KINDS, Terms, split_identifier, terms

_OPEN_KEY = "the polymorphic key"
_KIND_WORDS = {"type", "kind", "class", "model", "table"}
_CLASS_NAME = re.compile(r"\w+(?:(?:::|[\\.])\w+)*")
_QUOTED = re.compile(r"'([^']+)'")


def infer_polymorphic_keys(
    table: Table, linked: set[str], parents: Parents, open_keys: dict[ColumnRef, str]
) -> set[str]:
    """Add one key for each parent that can be known; return the columns found polymorphic."""
    found = set()
    for stem, column, kind in _pairs(table):
        if column.name in linked:
            continue
        owners, complete = _owners(table, kind, parents)
        if len(owners) < 2 and parents.called(stem, table):
            continue  # product_id beside product_type is an ordinary key
        found.add(column.name)
        for value, parent in owners.items():
            link = (table.name, (column.name,), parent.name, parent.primary_key)
            table.foreign_keys.append(ForeignKey(*link, True, (kind.name, value)))
        if not complete and table.kind is TableKind.TABLE:
            open_keys[ColumnRef(table.name, column.name)] = _advice(table, column, kind, owners)
    return found


def report_open_keys(schema: Schema) -> None:
    """Keep one skipped entry for all of the schema's open keys, with advice for the first."""
    schema.skipped[:] = [each for each in schema.skipped if not each.what.startswith(_OPEN_KEY)]
    if not schema.open_keys:
        return
    first, advice = next(iter(schema.open_keys.items()))
    if len(schema.open_keys) == 1:
        schema.skipped.append(Skipped(f"{_OPEN_KEY} {first}", advice))
    else:
        what = f"{_OPEN_KEY}s {', '.join(map(str, schema.open_keys))}"
        schema.skipped.append(Skipped(what, f"their parents are not all known. For one, {advice}"))


def _pairs(table: Table) -> Iterator[tuple[Terms, Column, Column]]:
    kinds: dict[Terms, Column] = {}
    for column in table.columns.values():
        name = terms(column.name)
        if name == ("content", "type", "id"):  # Django's generic relation
            kinds["object",] = column
        elif name[1:] and name[-1] in _KIND_WORDS and column.kind in KEY_KINDS:
            kinds[name[:-1]] = column
    for column in table.columns.values() if kinds else ():
        stem, suffix = split_identifier(column.name) or ((), "")
        if stem in kinds and suffix in ("id", "uuid", "pk") and table.primary_key != (column.name,):
            yield stem, column, kinds[stem]


def _owners(table: Table, kind: Column, parents: Parents) -> tuple[dict[str, Table], bool]:
    """The parent for each value of the type column, and whether those are all its values."""

    def resolved(values: Iterable[str]) -> dict[str, Table]:
        return {value: parent for value in values if (parent := _parent(value, table, parents))}

    if kind.choices:
        owners = resolved(kind.choices)
        return owners, len(owners) == len(set(kind.choices))
    listed = resolved(_CLASS_NAME.findall(kind.comment))
    if len(listed) < 2:  # one table's name in a comment is prose, unless it is quoted
        listed = resolved(_QUOTED.findall(kind.comment))
    # Neither a comment nor a default rules other values out.
    return resolved(_QUOTED.findall(kind.default or "")) | listed, False


def _parent(value: str, table: Table, parents: Parents) -> Table | None:
    """`Ci::Build` is ci_builds, and `App\\Models\\Post` is posts."""
    last = re.split(r"[:\\.]", value)[-1]
    return parents.called(terms(value), table) or parents.called(terms(last), table)


def _advice(table: Table, column: Column, kind: Column, owners: dict[str, Table]) -> str:
    known = {value: parent.name for value, parent in owners.items()}
    entries = ", ".join(
        f"{{ columns = {json.dumps([column.name, f'{kind.name}={value}'], ensure_ascii=False)}, "
        f"references = {json.dumps(parent, ensure_ascii=False)} }}"
        for value, parent in (known or {"VALUE": "TABLE"}).items()
    )
    name = table.name if re.fullmatch(r"[\w-]+", table.name, re.ASCII) else json.dumps(table.name)
    lack = f"may name more than {', '.join(known.values())}" if known else "names unknown tables"
    return f"{kind.name} {lack}. List each under [tables.{name}]: foreign_keys = [{entries}]"
