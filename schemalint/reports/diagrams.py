"""The key graph for Mermaid and Graphviz. Names appear only in labels, never as identifiers."""

import html
import re
from collections.abc import Iterator

from schemalint.model.schema import ForeignKey, Schema, Table, TableKind
from schemalint.reports.schema import inferred
from schemalint.reports.text import listed, printable

_MERMAID_MARKUP = re.compile(r"[^\w ,()-]|__+|(?<![^\W_])_|_(?![^\W_])")


def schema_mermaid(schema: Schema) -> str:
    ids = _ids(schema)
    lines = ["flowchart RL"]
    for name, node in ids.items():
        details = "".join(f"<br>{_mermaid(line)}" for line in _details(schema.tables[name]))
        lines.append(f'  {node}["<b>{_mermaid(name)}</b>{details}"]')
    for key in _keys(schema, ids):
        arrow = "-.->" if key.inferred else "-->"
        lines.append(f'  {ids[key.table]} {arrow}|"{_mermaid(_label(key))}"| {ids[key.references]}')
    return "\n".join(lines) + "\n"


def schema_dot(schema: Schema) -> str:
    ids = _ids(schema)
    lines = [
        "digraph keys {",
        "  rankdir=RL;",
        '  node [shape=box, style=rounded, fontname="Helvetica", fontsize=11, margin="0.15,0.1"];',
        '  edge [fontname="Helvetica", fontsize=10, color="#5b6675"];',
    ]
    for name, node in ids.items():
        details = "".join(f"<br/>{_dot(line)}" for line in _details(schema.tables[name]))
        lines.append(f"  {node} [label=<<b>{_dot(name)}</b>{details}>];")
    for key in _keys(schema, ids):
        style = ", style=dashed" if key.inferred else ""
        ends = f"{ids[key.table]} -> {ids[key.references]}"
        lines.append(f"  {ends} [label=<{_dot(_label(key))}>{style}];")
    return "\n".join([*lines, "}"]) + "\n"


def _ids(schema: Schema) -> dict[str, str]:
    names = (table.name for table in schema.tables.values() if table.kind != TableKind.PARTITION)
    return {name: f"t{index}" for index, name in enumerate(names, 1)}


def _keys(schema: Schema, ids: dict[str, str]) -> list[ForeignKey]:
    keys = (key for name in ids for key in schema.tables[name].foreign_keys)
    return [key for key in keys if key.references in ids]


def _details(table: Table) -> Iterator[str]:
    if table.kind == TableKind.VIEW:
        yield "view"
    if table.primary_key:
        yield f"key {listed(table.primary_key)}{inferred(table.primary_key_inferred)}"
    if table.time_column:
        yield f"dated by {table.time_column}{inferred(table.time_inferred)}"
    else:
        yield "no time column"


def _label(key: ForeignKey) -> str:
    condition = " where {} = {}".format(*key.discriminator) if key.discriminator else ""
    return f"{listed(key.columns)}{condition}{inferred(key.inferred)}"


def _mermaid(text: str) -> str:
    """Mermaid reads HTML, Markdown and formulas in a label, but leaves its entity codes alone."""
    return _MERMAID_MARKUP.sub(
        lambda match: "".join(f"#{ord(char)};" for char in match[0]), printable(text)
    )


def _dot(text: str) -> str:
    """Graphviz puts a node's id for \\N, even in an HTML label, and rejects an empty one."""
    return html.escape(printable(text)).replace("\\", "\\\\").replace("]", "&#93;") or " "
