"""What was read from the sources, and which of it was inferred."""

from collections.abc import Collection, Sequence

from schemalint.model.schema import ForeignKey, Schema, Skipped, Table, TableKind
from schemalint.reports.page import INDENT, Page
from schemalint.reports.text import counted, listed


def render_schema(schema: Schema, page: Page) -> str:
    page.line((schema_size(schema), "bold"))
    if schema.dialect:
        page.line(f"Dialect: {schema.dialect}{inferred(schema.dialect_inferred)}")
    for table in schema.tables.values():
        page.heading(table.name + ("" if table.kind == TableKind.TABLE else f" ({table.kind})"))
        rows = [
            (column.name, (column.declared_type or column.kind, "dim"), _roles(table, column.name))
            for column in table.columns.values()
        ]
        page.table(["", "", ""], rows)
        if table.time_column is None and table.kind == TableKind.TABLE:
            page.line(("No time column: a model sees every row.", "dim"), indent=INDENT)
    if schema.derivations:
        page.heading("Derived columns")
        derived = [
            (str(each.column), each.mechanism, listed(sorted(each.inputs)))
            for each in schema.derivations
        ]
        page.table(["Column", "By", "From"], derived)
    write_skipped(page, "Not read", schema.skipped)
    return page.text()


def schema_size(schema: Schema) -> str:
    tables = schema.tables.values()
    columns = sum(len(table.columns) for table in tables)
    keys = sum(len(table.foreign_keys) + len(table.unresolved_keys) for table in tables)
    return listed(
        [counted(len(tables), "table"), counted(columns, "column"), counted(keys, "foreign key")]
    )


def inferred(is_inferred: bool) -> str:
    return " (inferred)" if is_inferred else ""


def inferences(schema: Schema, names: Collection[str]) -> dict[str, list[str]]:
    """What was inferred about the named tables, by kind."""
    tables = [table for table in schema.tables.values() if table.name in names]
    found: dict[str, list[str]] = {
        "Dialect": [str(schema.dialect)] if schema.dialect_inferred else [],
        "Times": [f"{t.name}.{t.time_column}" for t in tables if t.time_inferred and t.time_column],
        "Keys": [f"{t.name}({listed(t.primary_key)})" for t in tables if t.primary_key_inferred],
        "Links": [link(key) for t in tables for key in t.foreign_keys if key.inferred],
    }
    return {label: items for label, items in found.items() if items}


def write_inferences(page: Page, schema: Schema, names: Collection[str]) -> None:
    if not (found := inferences(schema, names)):
        return
    page.heading("Inferred, not declared")
    for label, items in found.items():
        page.field(label, listed(items))
    page.line(("Correct any of these in schemalint.toml.", "dim"), indent=INDENT)


def by_reason(skipped: Sequence[Skipped]) -> dict[str, list[str]]:
    grouped: dict[str, list[str]] = {}
    for what, why in dict.fromkeys(skipped):
        grouped.setdefault(why, []).append(what)
    return grouped


def write_skipped(page: Page, title: str, skipped: Sequence[Skipped]) -> None:
    if skipped:
        page.heading(title)
    for why, whats in by_reason(skipped).items():
        page.line(("; ".join(whats), "bold"), f": {why}", indent=INDENT)


def link(key: ForeignKey) -> str:
    return f"{key.table}({listed(key.columns)}) -> {key.references}{_condition(key)}"


def _condition(key: ForeignKey) -> str:
    return " where {} = {!r}".format(*key.discriminator) if key.discriminator else ""


def _roles(table: Table, column: str) -> str:
    roles = []
    if column in table.primary_key:
        roles.append(f"primary key{inferred(table.primary_key_inferred)}")
    if column == table.time_column:
        roles.append(f"time{inferred(table.time_inferred)}")
    for key in table.foreign_keys:
        if column in key.columns:
            parent = f"{key.references}({listed(key.referenced_columns)})"
            roles.append(f"-> {parent}{_condition(key)}{inferred(key.inferred)}")
    roles += [
        f"-> {k.references} (unresolved)" for k in table.unresolved_keys if column in k.columns
    ]
    return listed(roles)
