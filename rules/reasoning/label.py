"""The columns that a label is made of, less those that are known when it is predicted."""

from schemalint.model.schema import ColumnRef
from schemalint.model.task import ExpressionLabel, Task
from schemalint.rules.reasoning.context import Context
from schemalint.rules.reasoning.expressions import columns_read
from schemalint.vocabulary import Meaning


def label_sources(context: Context, task: Task) -> list[ColumnRef]:
    """The target and its ingredients: whatever is computed from these gives the label away."""
    return [*([task.target] if task.target else []), *label_ingredients(context, task)]


def label_ingredients(context: Context, task: Task) -> list[ColumnRef]:
    """The unknown columns of the predicted row that the label depends on, however indirectly."""
    found: list[ColumnRef] = []
    if isinstance(task.label, ExpressionLabel):
        found = _unknown(context, columns_read(task.label.sql, task, context.schema))
    pending = [task.target] if task.target else list(found)
    while pending:
        for derivation in context.lineage.writers(pending.pop()):
            if derivation.aggregates:
                continue
            inputs = sorted(ref for ref in derivation.inputs if ref.table == task.entity)
            for ref in _unknown(context, inputs):
                if ref not in found and ref != task.target:
                    found.append(ref)
                    pending.append(ref)
    return found


def _unknown(context: Context, inputs: list[ColumnRef]) -> list[ColumnRef]:
    """Those inputs of one formula that are not known yet.

    Were all of them known there would be nothing to predict, so a sign that an input is known
    counts only while it leaves another one unknown.
    """
    declared = context.task.not_known | context.task.co_targets
    unknown = [
        ref
        for ref in inputs
        if ref in declared or not (ref in context.task.known or context.is_clock(ref))
    ]

    def is_settled(ref: ColumnRef) -> bool:
        name = context.name(ref.column)
        is_key = ref.column in context.schema.tables[ref.table].primary_key
        return is_key or name.is_settled or name.has(Meaning.BOUND)

    def is_background(ref: ColumnRef) -> bool:
        name = context.name(ref.column)
        return name.has(Meaning.BIOGRAPHY, Meaning.CREATION) and not name.has(Meaning.OUTCOME)

    def is_given(ref: ColumnRef) -> bool:
        return context.is_required(ref) and not context.name(ref.column).has(Meaning.OUTCOME)

    for is_known in (is_settled, is_background, is_given):
        unknown = [ref for ref in unknown if ref in declared or not is_known(ref)] or unknown
    return unknown
