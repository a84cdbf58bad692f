"""The list of rules, and how they are run."""

import inspect
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Protocol, runtime_checkable

from schemalint.errors import ConfigError
from schemalint.graph import Reach
from schemalint.model.finding import Finding
from schemalint.model.schema import KNOWN_AT, Skipped
from schemalint.model.task import Task
from schemalint.rules.catalogue import (
    forward_key,
    history_aggregate,
    identifier_order,
    key_hub,
    label_entity_unbounded,
    label_unbounded_lookback,
    label_window_overrun,
    overwritten_state,
    overwritten_target,
    post_timestamp,
    target_designated,
    tied_missingness,
    undated_event_table,
    wrong_clock,
)
from schemalint.rules.reasoning import tables
from schemalint.rules.reasoning.context import Context
from schemalint.vocabulary import Vocabulary


@runtime_checkable
class Rule(Protocol):
    """A module of the catalogue, or of another package."""

    NAME: str

    def check(self, context: Context) -> Iterator[Finding | Skipped]: ...


BUILT_IN: tuple[Rule, ...] = (
    target_designated,
    tied_missingness,
    forward_key,
    post_timestamp,
    overwritten_state,
    history_aggregate,
    undated_event_table,
    wrong_clock,
    identifier_order,
    overwritten_target,
    label_unbounded_lookback,
    label_entity_unbounded,
    label_window_overrun,
    key_hub,
)
ENTRY_POINT = "schemalint.rules"


@cache
def all_rules() -> tuple[Rule, ...]:
    """Ours, then those that installed packages add."""
    from importlib.metadata import entry_points

    rules = {rule.NAME: rule for rule in BUILT_IN}
    for entry in sorted(entry_points(group=ENTRY_POINT), key=lambda entry: entry.name):
        try:
            rule = entry.load()
        except Exception as error:  # another package's code can raise anything
            raise _faulty(entry.value, f"could not be loaded: {error}") from error
        if not isinstance(rule, Rule) or not inspect.getdoc(rule):
            raise _faulty(entry.value, "needs a NAME, a function check and a docstring")
        if rules.setdefault(rule.NAME, rule) is not rule:
            raise _faulty(entry.value, f"takes the name {rule.NAME}, which another rule has")
    return tuple(rules.values())


def _faulty(rule: str, fault: str) -> ConfigError:
    return ConfigError(f"The rule {rule} {fault}. Fix or uninstall the package that adds it.")


def _run(rule: Rule, context: Context) -> list[Finding | Skipped]:
    try:
        return list(rule.check(context))
    except Exception as error:
        if rule in BUILT_IN:
            raise
        raise _faulty(rule.NAME, f"failed: {error!r}") from error


def _is_answered(context: Context, finding: Finding) -> bool:
    """A guess that cells are written late does not hold for rows that say when they were known."""
    owners = [context.schema.tables[ref.table] for ref in finding.columns]
    return (
        finding.is_guess
        and bool(owners)
        and all(
            table.time_column == KNOWN_AT
            and table is not context.entity
            and not tables.update_clock(context, table)
            for table in owners
        )
    )


def run_rules(
    reach: Reach, other_tasks: Sequence[Task], vocabulary: Vocabulary | None = None
) -> tuple[list[Finding], list[Skipped]]:
    """What the rules find for one task, and what they could not check.

    Several findings may name the same column.
    """
    context = Context(reach, other_tasks, vocabulary or Vocabulary.default())
    results = [result for rule in all_rules() for result in _run(rule, context)]
    return (
        [r for r in results if isinstance(r, Finding) and not _is_answered(context, r)],
        [result for result in results if isinstance(result, Skipped)],
    )


def manuals() -> dict[str, str]:
    """Each rule's manual in Markdown. The first line is a summary."""
    return {rule.NAME: inspect.getdoc(rule) or "" for rule in all_rules()}
