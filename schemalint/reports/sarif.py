"""SARIF 2.1.0, with the path of keys from the predicted row as a code flow."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

from schemalint import __version__
from schemalint.model.finding import Finding
from schemalint.model.report import HiddenBy, HiddenFinding, Report
from schemalint.model.schema import Location, Schema
from schemalint.reports.summary import shown_hidden, subject, summary
from schemalint.reports.text import printable, relative_path

Json = dict[str, Any]

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)


def report_sarif(report: Report, manuals: Mapping[str, str]) -> str:
    results = [_result(finding, report.schema) for finding in report.findings]
    results += [_hidden(hidden, report.schema) for hidden in shown_hidden(report)]
    notices = [_notice("warning", f"Not checked: {what}: {why}") for what, why in report.skipped]
    notices += [_notice("warning", stale.message, stale.location) for stale in report.stale]
    notices.append(_notice("note", summary(report)))
    rules = [
        {
            "id": name,
            "shortDescription": {"text": manual.partition("\n")[0]},
            "help": {"text": manual, "markdown": manual},
        }
        for name, manual in manuals.items()
    ]
    run = {
        "tool": {"driver": {"name": "schemalint", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notices}],
        "columnKind": "unicodeCodePoints",
        "results": results,
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _result(finding: Finding, schema: Schema) -> Json:
    name = subject(finding)
    return {
        "ruleId": finding.rule,
        "level": str(finding.severity),
        "message": _message(f"{finding.message} {finding.remedy.text}"),
        "locations": [
            _place(finding.location) | {"logicalLocations": [{"fullyQualifiedName": name}]}
        ],
        "codeFlows": [{"threadFlows": [{"locations": _flow(finding, schema)}]}],
        "partialFingerprints": {"schemalint/v1": json.dumps([finding.rule, finding.task, name])},
        "properties": {
            "task": finding.task,
            "hops": finding.route.hops,
            "evidence": [
                {"basis": each.basis, "summary": each.summary} for each in finding.evidence
            ],
        },
    }


def _hidden(hidden: HiddenFinding, schema: Schema) -> Json:
    kind = "inSource" if hidden.by == HiddenBy.COMMENT else "external"
    return _result(hidden.finding, schema) | {
        "suppressions": [{"kind": kind, "justification": hidden.reason}]
    }


def _flow(finding: Finding, schema: Schema) -> list[Json]:
    route = finding.route
    stops = [(schema.tables[route.start].location, f"Start at a row of {route.start}.")]
    stops += [
        (schema.column(step.key.refs[0]).location, f"{step.source} {step}") for step in route.steps
    ]
    stops.append((finding.location, finding.message))
    return [{"location": _place(place) | {"message": _message(text)}} for place, text in stops]


def _notice(level: str, text: str, location: Location | None = None) -> Json:
    return {
        "level": level,
        "message": _message(text),
        "locations": [_place(location)] if location else [],
    }


def _place(location: Location | None) -> Json:
    if location is None:
        return {}
    region: Json = {"startLine": location.line, "startColumn": location.column}
    if location.excerpt:
        region["snippet"] = {"text": location.excerpt[location.column - 1 :]}
    path = Path(relative_path(location.path))
    uri = path.as_uri() if path.is_absolute() else quote(path.as_posix())
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}


def _message(text: str) -> Json:
    """In a SARIF message, brackets make a link and braces a placeholder."""
    text = re.sub(r"[\\\[\]]", r"\\\g<0>", printable(text))
    return {"text": text.replace("{", "{{").replace("}", "}}")}
