"""Every name that a finding can carry: the static rules, and the checks on rows."""

from schemalint import rules
from schemalint.probes import evidence


def rule_names() -> frozenset[str]:
    return frozenset([*rules.manuals(), *evidence.CHECKS])


def manuals() -> dict[str, str]:
    """Each rule's and each check's manual in Markdown. The first line is a summary."""
    return rules.manuals() | evidence.manuals()
