"""One line for each finding, as compilers write them."""

from schemalint.model.finding import Finding
from schemalint.model.report import Report
from schemalint.model.schema import Location
from schemalint.reports.summary import patch_advice, shown_hidden, summary
from schemalint.reports.text import printable


def report_concise(report: Report) -> str:
    def place(location: Location | None) -> str:
        return str(location or report.sources[0])

    def line(finding: Finding, level: str) -> str:
        task = f" (task {finding.task})" if len(report.tasks) > 1 else ""
        return f"{place(finding.location)}: {level}[{finding.rule}] {finding.message}{task}"

    lines = [line(finding, str(finding.severity)) for finding in report.findings]
    lines += [
        f"{line(each.finding, 'hidden')} ({each.by}: {each.reason})"
        for each in shown_hidden(report)
    ]
    lines += [
        f"{place(stale.location)}: stale[{stale.by}] {stale.message}" for stale in report.stale
    ]
    lines += [f"not checked: {what}: {why}" for what, why in report.skipped]
    lines.append(summary(report))
    if report.survey and report.survey.targets:
        lines.append(f"Likely targets: {', '.join(map(str, report.survey.targets))}")
    if report.patch:
        lines += [patch_advice(report.patch), "", *report.patch.lines]
    return "".join(f"{printable(text)}\n" for text in lines)
