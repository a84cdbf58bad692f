"""Results as flat rows, from which a data frame is made."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from schemalint.model.measurement import Effect
from schemalint.model.repair import Repair
from schemalint.model.report import Report
from schemalint.model.schema import Schema
from schemalint.reports.summary import subject
from schemalint.reports.text import listed

if TYPE_CHECKING:
    from schemalint.model.study import Study

_ARMS = ("clean", "support_only", "matched")
_EFFECT = (
    *("inflation", "inflation_low", "inflation_high"),
    *("production", "production_low", "production_high", "predictions_changed"),
)


class Records(NamedTuple):
    types: dict[str, type]  # stated, so that a frame with no rows has them too
    rows: list[dict[str, Any]]


def finding_records(report: Report) -> Records:
    types = _typed(str, "task", "severity", "rule", "columns", "table") | {"hops": int}
    types |= _typed(str, "path", "message", "evidence", "action", "remedy", "location")
    rows = (
        (
            *(f.task, str(f.severity), f.rule, subject(f) if f.columns else None, f.route.table),
            *(f.route.hops, str(f.route), f.message, " ".join(e.summary for e in f.evidence)),
            *(str(f.remedy.action), f.remedy.text, str(f.location) if f.location else None),
            *_effect(f.effect),
        )
        for f in report.findings
    )
    return _records(types | _typed(float, *_EFFECT), rows)


def effect_records(study: "Study") -> Records:
    types = _typed(str, "task", "condition", "model", "metric", "leakers")
    types |= _typed(float, *_ARMS, *_EFFECT) | {"reversal": bool}
    rows = (
        (
            *(task.task.name, condition, model, task.metric, listed(result.leakers)),
            *(outcome.scores[arm] for arm in _ARMS),
            *_effect(outcome.effect),
            outcome.reversal is not None,
        )
        for task in study.tasks
        for condition, result in task.conditions.items()
        for model, outcome in result.models.items()
    )
    return _records(types, rows)


def change_records(repair: Repair) -> Records:
    types = _typed(str, "task", "treatment", "table", "columns", "detail", "assumption")
    rows = (
        (
            c.task,
            str(c.treatment),
            c.table,
            listed(c.columns) or None,
            c.detail,
            c.assumption or None,
        )
        for c in repair.changes
    )
    return _records(types, rows)


def column_records(schema: Schema) -> Records:
    types = _typed(str, "table", "column", "kind", "type", "references")
    rows = (
        (
            *(table.name, name, str(column.kind), column.declared_type),
            listed(key.references for key in table.foreign_keys if name in key.columns) or None,
            *(name in table.primary_key, name == table.time_column),
        )
        for table in schema.tables.values()
        for name, column in table.columns.items()
    )
    return _records(types | _typed(bool, "primary_key", "time_column"), rows)


def _typed(kind: type, *columns: str) -> dict[str, type]:
    return dict.fromkeys(columns, kind)


def _records(types: dict[str, type], rows: Iterable[tuple[object, ...]]) -> Records:
    return Records(types, [dict(zip(types, row, strict=True)) for row in rows])


def _effect(effect: Effect | None) -> list[float | None]:
    if effect is None:
        return [None] * len(_EFFECT)
    changes = (effect.inflation, effect.production)
    return [*(n for c in changes for n in (c.value, c.low, c.high)), effect.predictions_changed]
