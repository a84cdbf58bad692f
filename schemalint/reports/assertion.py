"""The message of a test that expected no leak."""

from schemalint.model.report import Report
from schemalint.reports.summary import subject
from schemalint.reports.text import counted, listed, printable

_MOST_SHOWN = 20


def why_not_clean(report: Report) -> str | None:
    if not report.tasks:
        likely = report.survey.targets if report.survey else ()
        return printable(
            'No task was checked, so nothing is known to be clean. Give target="table.column", '
            "or declare a task in the config."
            + (f" Likely targets: {listed(likely, 5)}." if likely else "")
        )
    if not (failures := report.failures):
        return None
    names = listed(dict.fromkeys(subject(finding) for finding in failures), 3)
    lines = [f"{counted(len(failures), 'finding')} at {report.fail_on} or above: {names}"]
    for finding in failures[:_MOST_SHOWN]:
        place = f"{finding.location}: " if finding.location else ""
        lines += [
            f"  {place}{finding.severity}[{finding.rule}] {finding.message} (task {finding.task})",
            f"    Fix: {finding.remedy.text}",
        ]
    if len(failures) > _MOST_SHOWN:
        lines.append(f"  and {len(failures) - _MOST_SHOWN} more; print the report to see them.")
    lines.append("To accept one, list its column under known, suppress it, or record a baseline.")
    return "\n".join(map(printable, lines))
