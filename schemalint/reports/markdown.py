"""A report for a pull request's comment or a job's summary."""

import re
from collections.abc import Iterable, Sequence

from schemalint.model.finding import Finding
from schemalint.model.report import Report
from schemalint.reports import measurements
from schemalint.reports.page import Span
from schemalint.reports.scoreboard import Scoreboard, scoreboards
from schemalint.reports.summary import patch_advice, shown_hidden, subject, summary
from schemalint.reports.text import printable

# A word that could be markup, a link or a mention. A backslash does not stop the last two.
_NOT_PLAIN = re.compile(r"[^\w\s.,;:()'\"-]|_|[.:]\w")
_NUMBER = re.compile(r"[+-]?\d+\.\d+")


def report_markdown(report: Report) -> str:
    lines = ["## schemalint", "", _text(summary(report))]
    for result in report.tasks:
        if result.model:
            lines += [
                "",
                f"Task {_code(result.task.name)}: {measurements.impact_text(result.model)}",
            ]
    for finding in report.findings:
        lines += ["", *_finding(finding)]
    hidden = (f"{f.message} [{f.rule}] ({by}: {reason})" for f, by, reason in shown_hidden(report))
    lines += _section("Hidden", hidden)
    lines += _section(
        "Stale", (f"{each.location or each.by} {each.message}" for each in report.stale)
    )
    lines += _section("Not checked", (f"{what}: {why}" for what, why in report.skipped))
    lines += _section("Likely targets", map(str, report.survey.targets if report.survey else ()))
    for board in scoreboards(report):
        lines += _table(board)
    if report.patch:
        lines += ["", _text(patch_advice(report.patch)), "", *_fenced("toml", report.patch.lines)]
    return "\n".join(lines) + "\n"


def _finding(finding: Finding) -> list[str]:
    lines = [f"### {finding.severity}: {_code(subject(finding))} ({finding.rule})", ""]
    lines += [f"- Problem: {_text(finding.message)}"]
    if finding.task:
        lines += [f"- Task: {_code(finding.task)}", f"- Path: {_code(str(finding.route))}"]
    if place := finding.location:
        excerpt = f" {_code(place.excerpt.strip())}" if place.excerpt.strip() else ""
        lines.append(f"- Defined: {_code(str(place))}{excerpt}")
    lines += [f"- Evidence: {_text(evidence.summary)}" for evidence in finding.evidence]
    if finding.effect:
        lines.append(f"- Effect on the score: {measurements.interval(finding.effect.inflation)}")
    return [*lines, f"- Fix: {_text(finding.remedy.text)}"]


def _section(title: str, items: Iterable[str]) -> list[str]:
    bullets = [f"- {_code(item)}" for item in items]
    return ["", f"### {title}", "", *bullets] if bullets else []


def _table(board: Scoreboard) -> list[str]:
    rows = [
        [header.removeprefix(">") for header in board.headers],
        ["--:" if header.startswith(">") else "---" for header in board.headers],
        *([_cell(span) for span in row] for row in board.rows),
    ]
    lines = ["", f"### {board.title}", "", *(f"| {' | '.join(row)} |" for row in rows)]
    return [*lines, "", _text(board.legend)] if board.legend else lines


def _cell(span: Span) -> str:
    text = span if isinstance(span, str) else span[0]
    # A bar would end the cell even inside code.
    return text if _NUMBER.fullmatch(text) else _text(text).replace("|", "\\|")


def _text(text: str) -> str:
    words = printable(text).split(" ")
    return " ".join(_word(word) if _NOT_PLAIN.search(word) else word for word in words)


def _word(word: str) -> str:
    bare = word.rstrip(".,;:")
    return _code(bare) + word[len(bare) :]


def _code(text: str) -> str:
    text = printable(text)
    ticks = _ticks(text, 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


def _fenced(language: str, lines: Sequence[str]) -> list[str]:
    fence = _ticks(" ".join(lines), 3)
    return [fence + language, *lines, fence]


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
