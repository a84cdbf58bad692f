"""The columns that a label is made of, less those that are known when it is predicted."""

from datetime import timedelta

from schemalint.model.finding import Remedy
from schemalint.model.schema import ColumnRef
from schemalint.model.task import ExpressionLabel, TableLabel, Task
from schemalint.rules.reasoning import remedies
from schemalint.rules.reasoning.context import Context
from schemalint.rules.reasoning.expressions import columns_read
from schemalint.rules.reasoning.label_query import LabelQuery
from schemalint.vocabulary import Meaning


def label_sources(context: Context, task: Task) -> list[ColumnRef]:
    """The target and its ingredients: whatever is computed from these gives the label away."""
    return [*([task.target] if task.target else []), *label_ingredients(context, task)]


def label_ingredients(context: Context, task: Task) -> list[ColumnRef]:
    """The unknown columns of the predicted row that the label depends on, however indirectly."""
    found: list[ColumnRef] = []
    if isinstance(task.label, ExpressionLabel):
        found = _unknown(context, columns_read(task.label.sql, task, context.schema))
    elif task is context.task and context.label_query:
        found = _read_by_query(context, context.label_query)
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


def _read_by_query(context: Context, query: LabelQuery) -> list[ColumnRef]:
    """What the label reads on rows that exist at the prediction time."""
    # A window over any time but the row's own selects rows that may be visible already.
    windows = [
        bound.origin.ref
        for bound in query.bounds
        if not bound.is_upper and bound.offset is not None and bound.offset >= timedelta()
    ]
    read = [origin.ref for origin in query.output(query.label.label_column)]
    is_all_own = all(ref.table == context.entity.name for ref in read)
    own = [
        ref
        for ref in read
        if ref.table == context.entity.name
        and ref.column not in context.entity.key_columns
        and (is_all_own or context.column_name(ref).has(Meaning.OUTCOME))
    ]
    found = dict.fromkeys((*windows, *_unknown(context, own)))
    return [
        ref
        for ref in found
        if not is_fixed_beforehand(context, ref) and ref not in context.task.known
    ]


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
        name = context.column_name(ref)
        is_key = ref.column in context.schema.tables[ref.table].primary_key
        return is_key or name.is_settled or name.has(Meaning.BOUND)

    def is_background(ref: ColumnRef) -> bool:
        name = context.column_name(ref)
        return name.has(Meaning.BIOGRAPHY, Meaning.CREATION) and not name.has(Meaning.OUTCOME)

    def is_given(ref: ColumnRef) -> bool:
        return context.is_required(ref) and not context.column_name(ref).has(Meaning.OUTCOME)

    for is_known in (is_settled, is_background, is_given):
        unknown = [ref for ref in unknown if ref in declared or not is_known(ref)] or unknown
    return unknown


def is_fixed_beforehand(context: Context, ref: ColumnRef) -> bool:
    name = context.column_name(ref)
    is_identity = ref.column in context.schema.tables[ref.table].primary_key
    return (
        context.is_settled(ref) or name.has(Meaning.BOUND) or is_identity or context.is_clock(ref)
    )


def copy_remedy(context: Context, ref: ColumnRef) -> Remedy:
    # Under a label table one entity row serves many prediction times, so none is "earlier".
    has_earlier_rows = not isinstance(context.task.label, TableLabel)
    if ref.table == context.entity.name and has_earlier_rows:
        return remedies.mask(ref)
    return remedies.drop(ref)
