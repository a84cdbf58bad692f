"""Signs in names and structure that a cell is written after its row."""

from schemalint.model.finding import Action, Basis, Remedy, Severity
from schemalint.model.schema import ColumnRef, Table, ValueKind
from schemalint.rules.reasoning import remedies, tables
from schemalint.rules.reasoning.context import Suspicion
from schemalint.rules.reasoning.names import stem
from schemalint.rules.reasoning.reading import Reading
from schemalint.vocabulary import Meaning


def suspect_late_cell(context: Reading, ref: ColumnRef) -> Suspicion | None:
    table = context.schema.tables[ref.table]
    if context.name(ref.column).is_settled or tables.is_lookup(context, table):
        return None
    for sign in (_forward_key, _update_stamp, _outcome, _overwritten, _status):
        if suspicion := sign(context, table, ref):
            return suspicion
    return None


def _forward_key(context: Reading, table: Table, ref: ColumnRef) -> Suspicion | None:
    """An optional key to a table whose rows point back here, and so come later."""
    column, name = context.schema.column(ref), context.name(ref.column)
    if column.nullable is False:
        return None
    is_named = name.has(Meaning.CURRENT, Meaning.EXTREME) or bool(_outcome_words(context, ref))
    for key in table.foreign_keys:
        other = context.schema.tables.get(key.references)
        if other is None or ref.column not in key.columns:
            continue
        for back in other.foreign_keys:
            if back.references != table.name:
                continue
            needs_this_row = (
                other is not table
                and other.time_column is not None
                and all(context.is_required(part) for part in back.refs)
            )
            if is_named or needs_this_row:
                return Suspicion(
                    Severity.WARNING,
                    f"points to a row of {other.name} that is likely created after its own",
                    Basis.NAME if other is table else Basis.STRUCTURE,
                    f"{ref} can be set later, and rows of {other.name} refer back to {table.name}.",
                    Remedy(Action.DROP, f"Drop the key {ref}, both as a value and as an edge."),
                )
    return None


def _update_stamp(context: Reading, table: Table, ref: ColumnRef) -> Suspicion | None:
    name = context.name(ref.column)
    stamps = name.saying(Meaning.UPDATE)
    says_who = name.ends_with(Meaning.FILLER) or ref.column in table.key_columns
    if not stamps or not (context.is_time(ref) or says_who or name.ends_with(Meaning.UPDATE)):
        return None
    # changed_by on a row dated by changed_at describes the row's own event.
    if _is_history(context, table) or stem(stamps[0]) in _own_event(context, table):
        return None
    evidence = f'"{stamps[0]}" names a stamp that each change to the row renews.'
    claim = "changes whenever its row does"
    return Suspicion(Severity.WARNING, claim, Basis.NAME, evidence, remedies.drop(ref))


def _outcome(context: Reading, table: Table, ref: ColumnRef) -> Suspicion | None:
    outcomes = _outcome_words(context, ref)
    if not outcomes or not _can_be_late(context, table, ref, outcomes[0]):
        return None
    if _is_history(context, table) and not context.is_time(ref):
        return None
    if _is_own_result(context, table, ref):
        return None
    evidence = f'"{outcomes[0]}" names something that happens after a row of {table.name} begins.'
    if _precedes_prediction(context, ref):
        claim = "is filled in after its row, though perhaps before the prediction time"
        return Suspicion(Severity.NOTE, claim, Basis.NAME, evidence, remedies.review(ref))
    claim = "is likely filled in after its row is created"
    return Suspicion(Severity.WARNING, claim, Basis.NAME, evidence, remedies.drop(ref))


def _is_own_result(context: Reading, table: Table, ref: ColumnRef) -> bool:
    """Whether an earlier event merely says how it went, as an inspection's result does."""
    name = context.name(ref.column)
    if table is context.entity or not tables.is_event(context, table) or context.is_time(ref):
        return False
    changes = _shows_change(context, table, ref) or _shows_life_cycle(context, table)
    return not changes and not name.saying(Meaning.OUTCOME, but_not=[Meaning.REPORT])


def _outcome_words(context: Reading, ref: ColumnRef) -> list[str]:
    """The words that name an outcome other than the event that the row itself records."""
    name = context.name(ref.column)
    # delivery_date and return_reason are outcomes; delivery_address and return_fee are not.
    is_report = context.is_time(ref) or name.has(Meaning.DURATION, Meaning.STATE, Meaning.REPORT)
    words = name.saying(Meaning.OUTCOME, but_not=() if is_report else [Meaning.MILESTONE])
    table, kind = context.schema.tables[ref.table], context.schema.column(ref).kind
    if not words and kind == ValueKind.TIMESTAMP and table.time_column:
        # No list holds every step of every trade, but a step is named in the past tense.
        words = [word for word, known in name.phrases if _is_past_tense(word) and not known]
    own = _own_event(context, table)
    if table.time_column and kind != ValueKind.BOOLEAN and not context.is_time(ref):
        # A row of refunds starts with its refund_amount, though perhaps not with refunded_at.
        own |= context.table_name(table.name).stems(Meaning.MILESTONE)
    return [word for word in words if stem(word) not in own]


def _own_event(context: Reading, table: Table) -> frozenset[str]:
    """Stems that name what has already happened once a row of the table is seen."""
    clocks = [table.time_column] if table.time_column else []
    if table is context.entity:
        clocks += [ref.column for ref in context.prediction_columns]
    return frozenset[str]().union(*(context.name(clock).stems() for clock in clocks))


def _is_past_tense(word: str) -> bool:
    return word.endswith("ed") and not word.endswith("eed") and word != "ed"


def _can_be_late(context: Reading, table: Table, ref: ColumnRef, outcome: str) -> bool:
    if not context.is_required(ref):
        return True
    # A required value is there when the row is inserted. That is still too late where the row is
    # loaded afterwards and dated by its beginning, as a trip is by started_at.
    if table.time_column is None or context.name(table.time_column).has(Meaning.CREATION):
        return False
    return context.is_time(ref) and _is_past_tense(outcome)


def _precedes_prediction(context: Reading, ref: ColumnRef) -> bool:
    """Whether a time is listed before the task's own clock, as earlier steps usually are."""
    if context.predicts_at_creation or not context.entity or ref.table != context.entity.name:
        return False
    order = context.entity.refs
    return context.is_time(ref) and any(
        order.index(ref) < order.index(clock) for clock in context.prediction_columns
    )


def _overwritten(context: Reading, table: Table, ref: ColumnRef) -> Suspicion | None:
    name, column = context.name(ref.column), context.schema.column(ref)
    words = name.saying(Meaning.CURRENT)
    if context.is_time(ref) or ref.column in table.key_columns:
        words += [word for word in name.saying(Meaning.EXTREME) if word != "first"]
    if not words or (name.ends_with(Meaning.CURRENT) and column.kind == ValueKind.DECIMAL):
        return None  # motor_current is in amperes
    if _is_history(context, table):
        # Only the flag that marks the newest version is rewritten.
        if name.stems(Meaning.CURRENT, Meaning.FORM, Meaning.JOURNAL):
            return None
    elif tables.is_event(context, table) and not _shows_change(context, table, ref):
        return None
    evidence = f'"{words[0]}" names a value that is overwritten to stay up to date.'
    claim = "likely holds its value at export, not at the prediction time"
    return Suspicion(Severity.WARNING, claim, Basis.NAME, evidence, remedies.recompute(ref))


def _status(context: Reading, table: Table, ref: ColumnRef) -> Suspicion | None:
    name = context.name(ref.column)
    if not name.has(Meaning.STATE) or _is_history(context, table) or _is_region(context, ref):
        return None
    # employment_status describes a person; status and payment_status follow a life cycle.
    others = name.stems(Meaning.STATE, Meaning.FORM, Meaning.IDENTIFIER, Meaning.EVENT)
    if others - context.table_name(table.name).stems():
        return None
    if sign := _shows_change(context, table, ref) or _shows_life_cycle(context, table):
        claim = "likely holds the row's last state, not its state at the prediction time"
        evidence = f"{ref.column} names a state, and {sign}."
        return Suspicion(
            Severity.WARNING, claim, Basis.STRUCTURE, evidence, remedies.recompute(ref)
        )
    if table is not context.entity:
        return None
    claim = "may be overwritten as its row moves on"
    evidence = f"{ref.column} names a state, though nothing shows that it changes."
    return Suspicion(Severity.NOTE, claim, Basis.NAME, evidence, remedies.review(ref))


def _is_region(context: Reading, ref: ColumnRef) -> bool:
    """Whether "state" is part of an address."""
    table = context.schema.tables[ref.table]
    is_state = context.name(ref.column).saying(Meaning.STATE) == ["state"]
    has_address = any(context.name(name).has(Meaning.PLACE) for name in table.columns)
    return is_state and has_address and context.schema.column(ref).default is None


def _shows_change(context: Reading, table: Table, ref: ColumnRef) -> str | None:
    if context.schema.column(ref).default is not None:
        return "it starts from a default"
    if clock := tables.update_clock(context, table):
        return f"{clock} shows that rows are changed in place"
    return None


def _shows_life_cycle(context: Reading, table: Table) -> str | None:
    for ref in table.refs:
        is_step = context.is_time(ref) and not context.name(ref.column).is_settled
        if is_step and _outcome_words(context, ref) and not context.is_required(ref):
            return f"{ref.column} shows that rows move on after they are created"
    return None


def _is_history(context: Reading, table: Table) -> bool:
    """Whether the table is a journal other than the one whose rows are being predicted."""
    return table is not context.entity and tables.is_journal(context, table)
