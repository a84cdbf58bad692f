"""The JSON format that docs/json.md describes."""

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

from schemalint.disclosure import CELL_MARK
from schemalint.model.finding import Evidence, Finding
from schemalint.model.fingerprint import Fingerprint
from schemalint.model.measurement import ModelResult
from schemalint.model.report import HiddenBy, Report, TaskReport
from schemalint.model.schema import ColumnRef, Location, Schema, Table
from schemalint.reports.summary import shown_hidden

VERSION = 1
DECIMALS = 6

Json = dict[str, Any]


def report_json(report: Report, *, show_sql: bool = False) -> str:
    return dump(**report_fields(report, show_sql=show_sql))


def report_fields(report: Report, *, show_sql: bool = False) -> Json:
    return {
        "command": report.command,
        "sources": report.sources,
        "seed": report.seed,
        "fingerprint": fingerprint_json(report.fingerprint),
        "findings": [_finding(finding, show_sql) for finding in report.findings],
        "skipped": [skipped._asdict() for skipped in report.skipped],
        "tasks": {result.task.name: _task(result) for result in report.tasks},
        "dialect": report.schema.dialect,
        "inferred": _inferred(report.schema),
        "likely_targets": column_names(report.survey.targets if report.survey else ()),
        "rules_left_out": report.rules_left_out,
        "hidden_counts": {by: sum(each.by == by for each in report.hidden) for by in HiddenBy},
        "hidden": [
            _finding(finding, show_sql) | {"hidden_by": by, "reason": reason}
            for finding, by, reason in shown_hidden(report)
        ],
        "stale": [each._asdict() | {"location": _location(each.location)} for each in report.stale],
        "config_patch": report.patch and report.patch._asdict(),
    }


def schema_json(schema: Schema) -> str:
    return dump(
        dialect=schema.dialect,
        dialect_inferred=schema.dialect_inferred,
        tables=[_table(table) for table in schema.tables.values()],
        derivations=[
            {
                "column": str(derivation.column),
                "inputs": column_names(sorted(derivation.inputs)),
                "mechanism": derivation.mechanism,
            }
            for derivation in schema.derivations
        ],
        skipped=[skipped._asdict() for skipped in schema.skipped],
    )


def manuals_json(manuals: Mapping[str, str]) -> str:
    return dump(rules=manuals)


def _finding(finding: Finding, show_sql: bool) -> Json:
    return {
        "task": finding.task,
        "rule": finding.rule,
        "severity": str(finding.severity),
        "columns": column_names(finding.columns),
        "hops": finding.route.hops,
        "path": finding.route.tables,
        "route": str(finding.route),
        "sight": finding.route.sight.name.lower(),
        "message": finding.message,
        "evidence": [_evidence(evidence, show_sql) for evidence in finding.evidence],
        "remedy": finding.remedy.text,
        "action": finding.remedy.action,
        "location": _location(finding.location),
        "effect": finding.effect and asdict(finding.effect),
    }


def _evidence(evidence: Evidence, show_sql: bool) -> Json:
    is_withheld = not show_sql and CELL_MARK in (evidence.sql or "")
    return {
        "check": evidence.check,
        "basis": evidence.basis,
        "summary": evidence.summary,
        "counts": {split: {"hit": hit, "of": of} for split, (hit, of) in evidence.counts.items()},
        "example": evidence.example,
        "sql": None if is_withheld else evidence.sql,
        "sql_withheld": is_withheld,
    }


def _task(result: TaskReport) -> Json:
    task = result.task
    return {
        "entity": task.entity,
        "target": task.target and str(task.target),
        "label": task.label_text,
        "type": result.type or task.type,
        "type_inferred": task.type is None and result.type is not None,
        "hops": task.hops,
        "tables": result.tables,
        "columns_checked": result.columns_checked,
        "labels": result.labels and asdict(result.labels),
        "ranking": column_names(result.ranking),
        **(_model(result.model) if result.model else _no_model()),
    }


def _no_model() -> Json:
    return {"rankings": {}, "metric": None, "scores": {}, "removed": []}


def _model(model: ModelResult) -> Json:
    return {
        "rankings": {name: column_names(ranking) for name, ranking in model.rankings.items()},
        "metric": model.metric,
        "scores": model.scores,
        "removed": column_names(model.removed),
        "auroc": model.auroc,
        "effect": model.effect and asdict(model.effect),
        "removal": [
            asdict(step) | {"columns": column_names(step.columns)} for step in model.removal
        ],
        "ranking_after_removal": column_names(model.ranking_after_removal),
        "encoder": model.encoder,
        "head": model.head,
        "support_rows": model.support_rows,
        "query_rows": model.query_rows,
    }


def _inferred(schema: Schema) -> Json:
    tables = schema.tables.values()
    return {
        "dialect": schema.dialect if schema.dialect_inferred else None,
        "time_columns": {t.name: t.time_column for t in tables if t.time_inferred},
        "primary_keys": {t.name: t.primary_key for t in tables if t.primary_key_inferred},
        "foreign_keys": [asdict(key) for t in tables for key in t.foreign_keys if key.inferred],
    }


def _table(table: Table) -> Json:
    return {
        "name": table.name,
        "kind": table.kind,
        "time_column": table.time_column,
        "time_inferred": table.time_inferred,
        "primary_key": table.primary_key,
        "primary_key_inferred": table.primary_key_inferred,
        "columns": [
            {
                "name": column.name,
                "kind": column.kind,
                "type": column.declared_type,
                "nullable": column.nullable,
                "location": _location(column.location),
            }
            for column in table.columns.values()
        ],
        "foreign_keys": [
            *({**asdict(key), "unresolved": False} for key in table.foreign_keys),
            *({**asdict(key), "unresolved": True} for key in table.unresolved_keys),
        ],
    }


def _location(location: Location | None) -> Json | None:
    if location is None:
        return None
    return location._asdict()


def fingerprint_json(fingerprint: Fingerprint | None) -> Json | None:
    if fingerprint is None:
        return None
    return asdict(fingerprint) | {"parts": [part._asdict() for part in fingerprint.parts]}


def column_names(columns: Iterable[ColumnRef]) -> list[str]:
    return [str(column) for column in columns]


def dump(**fields: Any) -> str:
    return json.dumps(_rounded({"version": VERSION, **fields}), indent=2, allow_nan=False) + "\n"


def _rounded(value: Any) -> Any:
    """The value with each float rounded, and null for one that JSON cannot hold."""
    if isinstance(value, float):
        return round(value, DECIMALS) + 0.0 if math.isfinite(value) else None  # no -0.0
    if isinstance(value, Mapping):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_rounded(item) for item in value]
    return value
