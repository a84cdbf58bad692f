"""The sentences that every format for people ends with: what was found, hidden and not checked."""

from collections import Counter
from collections.abc import Sequence

from schemalint.model.finding import Finding, Severity
from schemalint.model.report import ConfigPatch, HiddenBy, HiddenFinding, Report
from schemalint.reports.text import counted, listed

SEVERITY_STYLES = {
    Severity.ERROR: "bold red",
    Severity.WARNING: "bold yellow",
    Severity.NOTE: "cyan",
}


def subject(finding: Finding, limit: int | None = None) -> str:
    return listed(finding.columns, limit) or finding.route.table


def has_objects(sources: Sequence[str]) -> bool:
    """Python objects are named like <frames>, and no command line can give them."""
    return any(source.startswith("<") for source in sources)


def headline(report: Report) -> str:
    if not report.tasks:
        return "No task was checked."
    tasks = counted(len(report.tasks), "task")
    noun = "new leak" if any(hidden.finding.is_leak for hidden in report.hidden) else "leak"
    if not report.leaks:
        return f"No {noun} found in {tasks}."
    if len(report.tasks) > 1:
        tasks = f"{len({leak.task for leak in report.leaks})} of {tasks}"
    counts = Counter(finding.severity for finding in report.findings)
    tally = listed(counted(counts[level], str(level)) for level in sorted(counts, reverse=True))
    return f"Found {counted(len(report.leaks), noun)} in {tasks} ({tally})."


def caveats(report: Report) -> str:
    """What follows the headline, with a space before each sentence."""
    sentences = []
    if not report.tasks and has_objects(report.sources):
        sentences.append('Name what is predicted with target="table.column".')
    elif not report.tasks:
        sentences.append(
            "Name what is predicted with --target TABLE.COLUMN, or add a task to schemalint.toml."
        )
    elif report.command == "check":
        sentences.append("No row was checked; schemalint audit does that.")
    if report.skipped and report.tasks:
        sentences.append(f"Not checked: {counted(len(report.skipped), 'item')}.")
    if report.rules_left_out:
        sentences.append(f"Not selected: {counted(len(report.rules_left_out), 'rule')}.")
    if report.recorded:
        sentences.append(f"Recorded the baseline in {report.recorded}.")
    if report.hidden:
        counts = Counter(_why_hidden(report, hidden) for hidden in report.hidden)
        hint = "" if report.show_hidden else "; --show-suppressed lists them"
        sentences.append(f"Hidden: {listed(f'{n} {why}' for why, n in counts.items())}{hint}.")
    if report.stale:
        sentences.append(f"Stale: {counted(len(report.stale), 'item')}.")
    return "".join(f" {sentence}" for sentence in sentences)


def summary(report: Report) -> str:
    return " ".join(filter(None, [headline(report) + caveats(report), dialect_note(report)]))


def dialect_note(report: Report) -> str:
    schema = report.schema
    guess = " (inferred)" if schema.dialect_inferred else ""
    return f"Dialect: {schema.dialect}{guess}." if schema.dialect else ""


def shown_hidden(report: Report) -> tuple[HiddenFinding, ...]:
    return report.hidden if report.show_hidden else ()


def patch_advice(patch: ConfigPatch) -> str:
    return f"To keep these columns from the model, add this to the end of {patch.path}:"


def _why_hidden(report: Report, hidden: HiddenFinding) -> str:
    if hidden.by == HiddenBy.SINCE:
        return f"already there at {report.since}"
    return "in the baseline" if hidden.by == HiddenBy.BASELINE else "suppressed"
