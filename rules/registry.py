"""The list of rules, and how they are run."""

import inspect
from collections.abc import Iterator, Sequence
from typing import Protocol

from schemalint.graph import Reach
from schemalint.model.finding import Finding
from schemalint.model.schema import Skipped
from schemalint.model.task import Task
from schemalint.rules.catalogue import (
    history_aggregate,
    post_timestamp,
    target_designated,
    undated_event_table,
)
from schemalint.rules.reasoning.context import Context
from schemalint.vocabulary import Vocabulary


class Rule(Protocol):
    """A module of the catalogue."""

    NAME: str

    def check(self, context: Context) -> Iterator[Finding | Skipped]: ...


RULES: tuple[Rule, ...] = (
    target_designated,
    post_timestamp,
    history_aggregate,
    undated_event_table,
)


def run_rules(
    reach: Reach, other_tasks: Sequence[Task], vocabulary: Vocabulary | None = None
) -> tuple[list[Finding], list[Skipped]]:
    """What the rules find for one task, and what they could not check.

    Several findings may name the same column.
    """
    context = Context(reach, other_tasks, vocabulary or Vocabulary.default())
    results = [result for rule in RULES for result in rule.check(context)]
    return (
        [result for result in results if isinstance(result, Finding)],
        [result for result in results if isinstance(result, Skipped)],
    )


def manuals() -> dict[str, str]:
    """Each rule's manual in Markdown. The first line is a summary."""
    return {rule.NAME: inspect.getdoc(rule) or "" for rule in RULES}
