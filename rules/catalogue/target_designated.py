"""A column that holds the target in another form.

## What it finds

- **Errors:** declared co-targets; columns that the label's expression or query reads on visible
  rows, or that the target is computed from; columns computed from any of these by generated
  columns, views and triggers.
- **Warnings:** a column named like the target (`churned`, `churn_reason`) on the predicted row or
  its own child rows; a column whose comment says that it is computed from the target; another
  task's target on the predicted row.
- **Notes:** another task's target on other rows; the target's name on a direct parent.

## Why it is bad

The model reads the answer instead of predicting it. It scores well in every test, and fails in
production, where the column is still empty.

## Example

```sql
-- label: paid_at > due_date
CREATE TABLE invoices (
    id        int PRIMARY KEY,
    issued_at timestamp NOT NULL,
    due_date  date,
    paid_at   date,                                               -- flagged
    days_late int GENERATED ALWAYS AS (paid_at - due_date) STORED -- flagged
);
```

## What passes

`due_date`: the label reads it, but it is a plan, known from the start. So do limits (`max_score`),
earlier figures (`previous_score`) and a copy in a log row that is filtered by its own time.

## Remedy

Mask the column on the predicted row and on every row tied with it; on earlier rows it is history.
A copy in another table has no such boundary: drop it, or recompute it as of the prediction time.
"""

from collections.abc import Iterator

from schemalint.model.finding import Basis, Finding, Severity
from schemalint.model.route import Sight
from schemalint.model.schema import ColumnRef, Mechanism, ValueKind
from schemalint.model.task import ColumnLabel, TableLabel
from schemalint.rules.reasoning import remedies, tables
from schemalint.rules.reasoning.context import Context, Suspicion
from schemalint.rules.reasoning.label import (
    copy_remedy,
    is_fixed_beforehand,
    label_ingredients,
    label_sources,
)
from schemalint.rules.reasoning.lineage import Chain, describe
from schemalint.vocabulary import Meaning

NAME = "target-designated"

Cases = Iterator[tuple[ColumnRef, Suspicion]]

# Words that change how a value is expressed and not what it is about.
_FORM = (Meaning.FORM, Meaning.TIME, Meaning.DURATION, Meaning.AGGREGATE, Meaning.IDENTIFIER)


def check(context: Context) -> Iterator[Finding]:
    reported = set()
    # Strongest evidence first, since a column is reported once.
    for cases in (_declared, _ingredients, _computed, _commented, _namesakes, _other_targets):
        for ref, suspicion in cases(context):
            if ref not in reported and context.may_be_seen(ref):
                reported.add(ref)
                yield context.report(NAME, suspicion, ref)


def _declared(context: Context) -> Cases:
    for ref in sorted(context.task.co_targets):
        claim = "is entered together with the target"
        evidence = f"The task declares {ref} a co-target."
        yield ref, Suspicion(Severity.ERROR, claim, Basis.DECLARATION, evidence, remedies.mask(ref))


def _ingredients(context: Context) -> Cases:
    for ref in label_ingredients(context, context.task):
        claim = "is part of what the label is computed from"
        evidence = f"The label, {context.task.label_text}, depends on {ref}."
        yield (
            ref,
            Suspicion(Severity.ERROR, claim, Basis.LINEAGE, evidence, copy_remedy(context, ref)),
        )


def _computed(context: Context) -> Cases:
    for source in (*label_sources(context, context.task), *sorted(context.task.co_targets)):
        for ref, chain in context.lineage.downstream(source).items():
            if _is_logged(context, ref, chain):
                continue
            folded = any(link.aggregates for link in chain)
            remedy = remedies.recompute(ref) if folded else copy_remedy(context, ref)
            claim = f"is computed from {source}, which gives the label away"
            evidence = f"{describe(source, chain)}."
            yield ref, Suspicion(Severity.ERROR, claim, Basis.LINEAGE, evidence, remedy)


def _is_logged(context: Context, ref: ColumnRef, chain: Chain) -> bool:
    """Whether a trigger writes the value into a new row, which its own time then filters."""
    table, last = context.schema.tables[ref.table], chain[-1]
    inserts = last.mechanism == Mechanism.TRIGGER and not last.rewrites
    is_filtered = context.reach.is_timed and table.time_column is not None
    return inserts and is_filtered and table is not context.entity


def _commented(context: Context) -> Cases:
    for source in label_sources(context, context.task):
        subject = context.name(source.column).stems()
        for ref in context.entity.refs:
            comment = context.comment(ref)
            # A code in a comment is a citation; an ordinary word may be there by chance.
            is_code = context.column_name(source).text != source.column
            cites = (
                subject and subject <= comment.stems() and (is_code or comment.has(Meaning.DERIVED))
            )
            if (
                cites
                and ref != source
                and not comment.is_settled
                and not is_fixed_beforehand(context, ref)
            ):
                claim = f"is computed from {source}, its comment says"
                evidence = f'The comment on {ref} reads "{comment.text}".'
                yield (
                    ref,
                    Suspicion(
                        Severity.WARNING, claim, Basis.NAME, evidence, copy_remedy(context, ref)
                    ),
                )


def _namesakes(context: Context) -> Cases:
    label = context.task.label
    if isinstance(label, TableLabel):
        names = [label.label_column]
    elif isinstance(label, ColumnLabel):
        names = [label.column]
    else:
        names = [ref.column for ref in label_ingredients(context, context.task)]
    for ref in context.suspects:
        severity = _namesake_severity(context, ref)
        if severity is None or is_fixed_beforehand(context, ref):
            continue
        for name in names:
            if _shares_subject(context, ref, name):
                claim = f"looks like {name} in another form"
                evidence = f"The names {ref.column} and {name} are about the same thing."
                likely = severity == Severity.WARNING
                remedy = copy_remedy(context, ref) if likely else remedies.review(ref)
                yield ref, Suspicion(severity, claim, Basis.NAME, evidence, remedy)


def _namesake_severity(context: Context, ref: ColumnRef) -> Severity | None:
    """How much a shared name means, given which rows of the column's table are seen."""
    route = context.reach.route(ref.table)
    if route.sight == Sight.PREDICTED:
        return Severity.WARNING
    if route.hops > 1 or ref.column in context.schema.tables[ref.table].key_columns:
        return None
    if not route.steps[0].to_children:
        return Severity.NOTE
    is_dated = tables.insert_stamp(context, context.schema.tables[ref.table]) and context.is_timed
    return Severity.WARNING if route.sight == Sight.UNFILTERED and not is_dated else None


def _shares_subject(context: Context, ref: ColumnRef, label_name: str) -> bool:
    named = ColumnRef(context.entity.name, label_name)
    is_stored = label_name in context.entity.columns
    label = context.column_name(named) if is_stored else context.name(label_name)
    column = context.column_name(ref)
    own = context.table_name(context.entity.name).stems()
    if subject := label.stems(*_FORM) - own:
        about = column.stems(*_FORM) - own
        # "fraud" is the subject of whatever mentions it; "price" is not, in "competitor_price".
        is_outcome = bool(label.saying(Meaning.OUTCOME, but_not=[Meaning.MILESTONE]))
        is_flag = is_stored and context.schema.column(named).kind == ValueKind.BOOLEAN
        reports_on_it = is_flag and (context.is_time(ref) or column.has(Meaning.REPORT))
        return subject <= about if is_outcome or reports_on_it else subject == about
    # A name as bare as "score" or "amount" says nothing outside its own table.
    subject = label.stems() - own
    is_variant = subject <= column.stems() and not column.stems(*_FORM) - own
    return bool(subject) and is_variant and ref.table == context.entity.name


def _other_targets(context: Context) -> Cases:
    for other in context.other_tasks:
        refs = [other.target] if other.target else label_ingredients(context, other)
        for ref in refs:
            if not context.reach.is_visible(ref.table) or context.is_clock(ref):
                continue
            if ref.table == context.entity.name:
                severity, remedy = Severity.WARNING, copy_remedy(context, ref)
            else:
                severity, remedy = Severity.NOTE, remedies.review(ref)
            claim = f"is what task {other.name} predicts, so it may not be known yet"
            evidence = f"The label of task {other.name} is {other.label_text}."
            yield ref, Suspicion(severity, claim, Basis.STRUCTURE, evidence, remedy)
