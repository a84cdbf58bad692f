"""Findings that a user has ruled out, with a reason, in a comment or in the config."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from glob import escape

from schemalint.config.section import located
from schemalint.config.settings import SuppressionSettings
from schemalint.errors import ConfigError
from schemalint.model.finding import Finding
from schemalint.model.report import HiddenBy, Stage, Stale
from schemalint.model.schema import Directive
from schemalint.triage.coverage import Coverage
from schemalint.triage.selection import rules_named
from schemalint.triage.subjects import Excuse, Subject

_DIRECTIVE = re.compile(r"\s*ignore\s*\[([^\]]*\w[^\]]*)\][\s:-]*(\S.*)", re.DOTALL)


@dataclass
class Suppression:
    by: HiddenBy
    settings: SuppressionSettings
    rules: frozenset[str]
    is_used: bool = False

    def covers(self, finding: Finding, subject: Subject) -> bool:
        tasks, globs = self.settings.tasks, [glob.casefold() for glob in self.settings.columns]
        if tasks and finding.task not in tasks:
            return False
        names = (str(subject).casefold(), subject.table.casefold())
        return not globs or any(n == g or fnmatchcase(n, g) for n in names for g in globs)


class Suppressions:
    def __init__(
        self,
        directives: Collection[Directive],
        configured: Collection[SuppressionSettings],
        rules: Collection[str],
    ) -> None:
        found = [(HiddenBy.COMMENT, _parse(directive)) for directive in directives]
        found += [(HiddenBy.CONFIG, settings) for settings in configured]
        self._all = []
        for by, settings in found:
            with located(settings.location):
                self._all.append(Suppression(by, settings, rules_named(settings.rules, rules)))

    def judge(self, finding: Finding, subject: Subject) -> Excuse | None:
        excuse = None
        # A rule whose finding was merged into this one still has something to suppress.
        contributors = {finding.rule, *(evidence.check for evidence in finding.evidence)}
        for each in self._all:
            if each.rules & contributors and each.covers(finding, subject):
                each.is_used = True
                if finding.rule in each.rules:
                    excuse = excuse or (each.by, each.settings.reason)
        return excuse

    def stale(self, coverage: Coverage, default_stage: Stage) -> Iterator[Stale]:
        for each in self._all:
            settings = each.settings
            stage = settings.stage or default_stage
            if not each.is_used and all(
                coverage.includes(rule, settings.tasks, stage) for rule in each.rules
            ):
                where = ", ".join(settings.columns or settings.tasks)
                what = f"{', '.join(settings.rules)} on {where}"
                message = f"The suppression of {what} hides nothing. Remove it."
                yield Stale(each.by, message, settings.location)


def _parse(directive: Directive) -> SuppressionSettings:
    subject = str(Subject(directive.table, directive.column))
    match = _DIRECTIVE.fullmatch(directive.text)
    if match is None:
        raise ConfigError(
            f"{directive.location or subject}: A comment must name a rule and give a reason, "
            "as in: -- schemalint: ignore[post-timestamp] set when the order is placed"
        )
    return SuppressionSettings(
        (match[1],), (escape(subject),), (), match[2].strip(), None, directive.location
    )
