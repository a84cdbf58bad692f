"""Workflow commands, which GitHub Actions shows as annotations."""

from schemalint.model.finding import Severity
from schemalint.model.report import Report
from schemalint.model.schema import Location
from schemalint.reports.summary import shown_hidden, summary
from schemalint.reports.text import printable, relative_path

_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.NOTE: "notice"}


def report_github(report: Report) -> str:
    lines = [
        _command(
            _LEVELS[finding.severity],
            finding.rule,
            finding.location,
            finding.message,
            f"Task: {finding.task or 'none'}",
            f"Path: {finding.route}",
            f"Fix: {finding.remedy.text}",
        )
        for finding in report.findings
    ]
    for finding, by, reason in shown_hidden(report):
        lines.append(
            _command(
                "notice",
                f"{finding.rule}, hidden",
                finding.location,
                finding.message,
                f"{by}: {reason}",
            )
        )
    lines += [_command("warning", "stale", each.location, each.message) for each in report.stale]
    lines += [
        _command("warning", "not checked", None, f"{what}: {why}") for what, why in report.skipped
    ]
    lines.append(_command("notice", "summary", None, summary(report)))
    return "".join(lines)


def _command(level: str, title: str, location: Location | None, *message: str) -> str:
    properties: dict[str, object] = {"title": f"schemalint ({title})"}
    if location:
        properties |= {
            "file": relative_path(location.path),
            "line": location.line,
            "col": location.column,
        }
    listed = ",".join(f"{key}={_property(str(value))}" for key, value in properties.items())
    return f"::{level} {listed}::{'%0A'.join(map(_data, message))}\n"


def _data(text: str) -> str:
    return printable(text).replace("%", "%25")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
