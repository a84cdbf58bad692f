"""One finding for each column or group, from all that rules and probes said, worst first."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from schemalint.model.finding import Action, Finding
from schemalint.model.measurement import ModelResult
from schemalint.model.schema import ColumnRef


def merge(findings: Iterable[Finding]) -> list[Finding]:
    """Give each column to its most severe finding, which takes the others' evidence."""
    merged: list[Finding] = []
    owner: dict[ColumnRef, int] = {}
    for finding in sorted(findings, key=lambda f: (-f.severity, len(f.columns))):
        for index in {owner[column] for column in finding.columns if column in owner}:
            merged[index] = _absorb(merged[index], finding)
        own = tuple(column for column in finding.columns if column not in owner)
        if own or not finding.columns:
            owner |= dict.fromkeys(own, len(merged))
            merged.append(replace(finding, columns=own))
    return merged


def _absorb(main: Finding, other: Finding) -> Finding:
    evidence = (*main.evidence, *(item for item in other.evidence if item not in main.evidence))
    # Masking is not enough for a column that also leaks on other rows.
    wider = other.is_leak and main.remedy.action == Action.MASK != other.remedy.action
    return replace(main, evidence=evidence, remedy=other.remedy if wider else main.remedy)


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


def rank_columns(findings: Sequence[Finding], model: ModelResult | None) -> tuple[ColumnRef, ...]:
    """Most suspect first: the leaks in their order, then the rest as Ridge-IG ranks them."""
    leaks = [column for finding in findings if finding.is_leak for column in finding.columns]
    return tuple(dict.fromkeys([*leaks, *(model.rankings["ridge-ig"] if model else ())]))
