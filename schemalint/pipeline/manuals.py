"""Every name that a finding can carry: the static rules, and the checks on rows."""

from collections.abc import Collection

from schemalint import rules
from schemalint.probes import evidence


def rule_names() -> frozenset[str]:
    return frozenset([*rules.manuals(), *evidence.CHECKS])


def with_proofs(selected: Collection[str]) -> list[str]:
    """Selecting a check selects the rules that it proves, and the other way round."""
    names = set(selected)
    for check, proved in evidence.PROVES.items():
        if check in selected:
            names.update(proved)
        elif names.intersection(proved):
            names.add(check)
    return sorted(names)


def manuals() -> dict[str, str]:
    """Each rule's and each check's manual in Markdown. The first line is a summary."""
    return rules.manuals() | evidence.manuals()
