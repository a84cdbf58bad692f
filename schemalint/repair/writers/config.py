"""The config that goes with a repair: its keys and clocks, and the tasks in its names."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields
from datetime import timedelta
from glob import escape

import sqlglot

from schemalint.config import toml_text
from schemalint.config.key_values import foreign_keys_value, one_or_all
from schemalint.config.settings import Config
from schemalint.config.tasks import FILE_DIALECT
from schemalint.config.toml_text import Value
from schemalint.model.report import HiddenFinding
from schemalint.model.schema import ColumnRef, match_name
from schemalint.model.task import DEFAULT_HOPS, ExpressionLabel, TableLabel, Task
from schemalint.repair.layout import Form, Layout, Shape
from schemalint.repair.needs import redirected
from schemalint.repair.sql.spelling import Spelling
from schemalint.sources.files.settings import CsvSettings

FILE_NAME = "schemalint.toml"
Values = dict[str, Value | None]  # None, and an empty list, leave the key out
Section = tuple[str, Values]


def config_text(
    layout: Layout,
    settings: Config,
    top: Values,
    *,
    shipped: Iterable[Task] = (),
    csv: Mapping[str, CsvSettings] | None = None,
    excused: Iterable[HiddenFinding] = (),
) -> str:
    """`shipped` are the tasks that the output defines itself."""
    own = {task.name: task for task in shipped}
    sections: list[Section] = [("[vocabulary]", dict(settings.vocabulary))]
    sections += [(_header("csv", "tables", name), _csv(each)) for name, each in (csv or {}).items()]
    if layout.form != Form.DATASET or settings.tables:
        for name, shape in layout.shapes.items():
            sections.append((_header("tables", name), _table(shape, layout, settings)))
    for task in layout.tasks:
        sections.append((_header("tasks", task.name), _task(task, layout, own.get(task.name))))
    sections += _suppressions(excused, layout)
    blocks = [_lines({"version": 1} | top)]
    blocks += [f"{header}\n{lines}" for header, values in sections if (lines := _lines(values))]
    return "\n".join(dict.fromkeys(blocks))


def _header(*parts: str) -> str:
    return f"[{toml_text.key(*parts)}]"


def _lines(values: Values) -> str:
    stated = {key: value for key, value in values.items() if value not in (None, "", [], (), {})}
    return "".join(f"{toml_text.setting(key, v)}\n" for key, v in stated.items() if v is not None)


def _csv(settings: CsvSettings) -> Values:
    pairs = ((field, getattr(settings, field.name)) for field in fields(settings))
    return {field.name: value for field, value in pairs if value != field.default}


def _table(shape: Shape, layout: Layout, settings: Config) -> Values:
    table, declared = (
        shape.table,
        settings.tables.get(match_name(shape.origin.name, settings.tables) or ""),
    )
    denied = [
        key.columns
        for key in (declared.foreign_keys if declared else ())
        if key.references is False and set(key.columns) <= set(table.columns)
    ]
    tables = {name: other.table for name, other in layout.shapes.items()}
    return {
        "primary_key": one_or_all(table.primary_key),
        "time": table.time_column or False,
        "foreign_keys": foreign_keys_value(table.foreign_keys, tables, denied),
    }


def _task(task: Task, layout: Layout, shipped: Task | None) -> Values:
    def named(refs: Iterable[ColumnRef]) -> list[str]:
        return sorted(str(found) for ref in refs if (found := layout.column(ref)))

    keys = [key for shape in layout.shapes.values() for key in shape.table.foreign_keys]
    followed = {str(ref) for key in keys for ref in key.refs}
    unread = layout.unread(task)
    values: Values = {
        "filter": _sql(task.row_filter, task, layout),
        "prediction_time": _sql(task.prediction_time, task, layout),
        "label_known_at": _sql(task.label_known_at, task, layout),
        "hops": None if task.hops == DEFAULT_HOPS else task.hops,
        "ties": None if task.ties_visible else False,
        "as_of": task.as_of,
        "known": named(task.known),
        "not_known": named(task.not_known - layout.barred[task.name]),
        "entered_together": named(task.co_targets),
        "not_followed": [name for name in named(task.not_followed) if name in followed],
    }
    if shipped and shipped.label == task.label:
        changed = {key: getattr(task, key) for key in ("type", "split_times")}
        values |= {key: value for key, value in changed.items() if value != getattr(shipped, key)}
        tables = [name for name in layout.unread_tables(task) if name in task.unread_tables]
        return values | {"unread": tables}
    common: Values = {
        "description": task.description,
        "type": task.type,
        "split_times": task.split_times,
    }
    return (
        _label(task, layout)
        | common
        | values
        | {"unread": [*layout.unread_tables(task), *map(str, unread)]}
    )


def _label(task: Task, layout: Layout) -> Values:
    table, label = layout.names[task.entity], task.label
    if isinstance(label, ExpressionLabel):
        return {"table": table, "label": _sql(label.sql, task, layout)}
    if not isinstance(label, TableLabel):
        return {"target": f"{table}.{label.column}"}
    assert label.sql  # only a data set has labels with no query
    assert label.horizon
    query = label.sql
    if layout.form == Form.VIEWS:
        spell = Spelling.of(layout.source)
        views = {n: spell.name(layout.names[n]) for n in layout.source.tables if n in layout.names}
        query = redirected(query, task.dialect, layout.source, views)
    elif task.dialect != FILE_DIALECT:
        query = _sql(label.query, task, layout) or ""
    return {
        "table": table,
        "query": query,
        "horizon": _span(label.horizon),
        "entity_columns": label.entity_columns,
        "time_column": label.time_column,
        "label_column": label.label_column,
    }


def _span(horizon: timedelta) -> str:
    return f"{horizon.total_seconds():.0f} seconds" if horizon.seconds else f"{horizon.days} days"


def _sql(sql: str | None, task: Task, layout: Layout) -> str | None:
    """Files are read as DuckDB, even where DDL in another dialect came with their source."""
    if sql is None or layout.form == Form.VIEWS or task.dialect == FILE_DIALECT:
        return sql
    return sqlglot.transpile(sql, task.dialect, FILE_DIALECT)[0]


def _suppressions(excused: Iterable[HiddenFinding], layout: Layout) -> Iterator[Section]:
    for finding, _, reason in excused:
        columns = [escape(str(found)) for ref in finding.columns if (found := layout.column(ref))]
        if columns or not finding.columns:
            rules = list(dict.fromkeys([finding.rule, *(item.check for item in finding.evidence)]))
            values: Values = {"rule": rules, "task": finding.task, "columns": columns}
            yield "[[suppress]]", values | {"reason": reason}
