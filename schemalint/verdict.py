"""One finding for each column or group, from all that rules and probes said, worst first."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from schemalint.graph import Reach
from schemalint.model.finding import Action, Clearance, Evidence, Finding, Remedy, Severity
from schemalint.model.measurement import ModelResult
from schemalint.model.schema import ColumnRef, list_columns
from schemalint.probes.ranking import merged_ranking

_ON_TIES = (Action.MASK, Action.REDATE)


def merge(findings: Iterable[Finding], clearances: Iterable[Clearance] = ()) -> list[Finding]:
    """Give each column to its weightiest finding, which takes the others' evidence."""
    cleared = {clearance.column: clearance for clearance in clearances}
    merged: list[Finding] = []
    owner: dict[object, int] = {}
    for finding in sorted((part for f in findings for part in _clear(f, cleared)), key=_weight):
        subjects = _subjects(finding)
        if finding.route.table in owner.keys() & subjects:
            subjects = subjects[:1]  # one new clock mends the whole table
        for index in {owner[subject] for subject in subjects if subject in owner}:
            merged[index] = _absorb(merged[index], finding)
        own = [subject for subject in subjects if subject not in owner]
        columns = [column for column in finding.columns if column in own]
        if columns or (own and not finding.columns):
            owner |= dict.fromkeys(own, len(merged))
            merged.append(_narrowed(finding, columns))
    return merged


def _subjects(finding: Finding) -> list[object]:
    """What a finding is about: its columns, a table's clock, or a fault of the task itself."""
    if not finding.columns:
        return [(finding.rule, finding.route.table)]
    is_clock = finding.remedy.action == Action.REDATE and finding.is_leak
    return [*([finding.route.table] if is_clock else []), *finding.columns]


def _weight(finding: Finding) -> tuple[int, bool, int]:
    """Severe before mild, shown before guessed, and a table's fault before its single columns'."""
    is_whole_table = finding.remedy.action == Action.REDATE and not finding.is_guess
    return -finding.severity, finding.is_guess, -1 if is_whole_table else len(finding.columns)


def _clear(finding: Finding, cleared: Mapping[ColumnRef, Clearance]) -> Iterator[Finding]:
    """The finding, with the columns that the rows speak for split off as a note."""
    freed = [column for column in finding.columns if column in cleared]
    if not (freed and finding.is_leak and finding.is_guess):
        yield finding
        return
    if kept := [column for column in finding.columns if column not in cleared]:
        yield _narrowed(finding, kept)
    answers = [cleared[column].evidence for column in freed]
    yield replace(
        finding,
        severity=Severity.NOTE,
        columns=tuple(freed),
        message=f"The rows clear {list_columns(freed)}, which the schema made suspect.",
        remedy=Remedy(
            Action.REVIEW, "Nothing to do for this data; declare it known to pass check."
        ),
        evidence=_distinct((*finding.evidence, *answers)),
        is_cleared=True,
    )


def _narrowed(finding: Finding, columns: Sequence[ColumnRef]) -> Finding:
    if len(columns) == len(finding.columns):
        return finding
    old, new = list_columns(finding.columns), list_columns(columns)
    return replace(
        finding,
        columns=tuple(columns),
        message=finding.message.replace(old, new),
        remedy=replace(finding.remedy, text=finding.remedy.text.replace(old, new)),
    )


def _absorb(main: Finding, other: Finding) -> Finding:
    # Masking is not enough for a column that also leaks on other rows.
    is_wider = other.is_leak and other.remedy.action not in _ON_TIES
    remedy = main.remedy
    if is_wider and remedy.action == Action.MASK and set(main.columns) <= set(other.columns):
        remedy = other.remedy
    return replace(main, evidence=_distinct((*main.evidence, *other.evidence)), remedy=remedy)


def _distinct(evidence: Iterable[Evidence]) -> tuple[Evidence, ...]:
    return tuple({item.summary: item for item in evidence}.values())


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    """Leaks before notes; then by a clear effect on the score, severity and nearness."""

    def badness(finding: Finding) -> tuple[object, ...]:
        effect = finding.effect
        clear = effect and (effect.inflation.is_clear or effect.production.is_clear)
        size = round(effect.size, 4) if effect else 0.0
        return (
            not finding.is_leak,
            -size if clear else 0.0,
            -finding.severity,
            -size,
            finding.route.hops,
            finding.columns,
        )

    return sorted(findings, key=badness)


def rank_columns(
    reach: Reach,
    findings: Iterable[Finding],
    suspicion: Mapping[ColumnRef, float],
    model: ModelResult | None,
) -> tuple[ColumnRef, ...]:
    """Most suspect first. Of each group of leaks only the most telling goes before the others."""
    by_model = model.rankings["ridge-ig"] if model else merged_ranking(reach, (), suspicion, ())
    place = {column: index for index, column in enumerate(by_model)}
    groups = [
        sorted(finding.columns, key=lambda column: place.get(column, len(place)))
        for finding in worst_first(findings)
        if finding.is_leak
    ]
    leaks = [*(c for group in groups for c in group[:1]), *(c for g in groups for c in g[1:])]
    return merged_ranking(reach, leaks, suspicion, model.ranking_after_removal if model else ())
