"""What the rules can say of a schema that has no task."""

from collections import defaultdict
from collections.abc import Iterator

from schemalint.model.finding import Basis, Evidence, Finding, Severity
from schemalint.model.route import Route
from schemalint.model.schema import ColumnRef, Schema, Table, ValueKind, list_columns
from schemalint.model.survey import Survey
from schemalint.rules.catalogue import (
    forward_key,
    history_aggregate,
    key_hub,
    overwritten_state,
    post_timestamp,
    undated_event_table,
)
from schemalint.rules.reasoning import tables
from schemalint.rules.reasoning.context import Suspicion
from schemalint.rules.reasoning.conventions import convention_note, conventions
from schemalint.rules.reasoning.life_cycle import is_history, outcome_words
from schemalint.rules.reasoning.reading import Reading, per_table
from schemalint.vocabulary import Meaning, Vocabulary

# The most specific first, since a column is listed once.
_CELL_RULES = (forward_key, history_aggregate, overwritten_state, post_timestamp)
_MOST_TARGETS = 10
_MOST_OUTCOMES = 3  # of a lone table
_LABEL_NAMES = ("y", "label", "target", "class")


def survey(schema: Schema, vocabulary: Vocabulary | None = None) -> Survey:
    reading = Reading(schema, vocabulary or Vocabulary.default())
    findings = (*_changing_cells(reading), *_undated_tables(reading), *_hubs(reading))
    return Survey(findings, likely_targets(reading))


def _changing_cells(reading: Reading) -> Iterator[Finding]:
    shared = conventions(reading)
    followers = defaultdict(list)
    for table in reading.stored_tables:
        for ref in _telling(reading, table):
            if reading.is_clock(ref) or ref.column in table.primary_key:
                continue
            for rule in _CELL_RULES:
                suspicion = rule.suspect(reading, ref)
                if suspicion and suspicion.severity >= Severity.WARNING:
                    if ref.column in shared:
                        followers[ref.column].append((rule.NAME, ref))
                    else:
                        yield _note(reading, rule.NAME, suspicion, [ref])
                    break
    for name, found in followers.items():
        refs = [ref for _, ref in found]
        yield _note(reading, found[0][0], convention_note(name, shared[name], len(refs)), refs)


@per_table
def _telling(reading: Reading, table: Table) -> list[ColumnRef]:
    """The columns that give a rule something to go by. On a large schema most do not."""
    keys = table.key_columns
    return [
        ref
        for ref, column in zip(table.refs, table.columns.values(), strict=True)
        if column.comment
        or column.kind.is_time
        or column.name in keys
        or not reading.name(column.name).is_opaque
        or (column.kind.is_number and column.name.lower().endswith("s"))  # may be a count
        or reading.lineage.writers(ref)
    ]


def _undated_tables(reading: Reading) -> Iterator[Finding]:
    for table in reading.stored_tables:
        if table.time_column or not table.foreign_keys:
            continue
        if evidence := undated_event_table.why_events(reading, table):
            remedy = undated_event_table.remedy_for(reading, table)
            claim = f"links to events that no time column of {table.name} dates"
            suspicion = Suspicion(Severity.NOTE, claim, Basis.STRUCTURE, evidence, remedy)
            yield _note(reading, undated_event_table.NAME, suspicion, [*table.foreign_keys[0].refs])


def _hubs(reading: Reading) -> Iterator[Finding]:
    for hub, keys in key_hub.hubs(reading):
        note = key_hub.note(hub, keys)
        evidence = (Evidence(key_hub.NAME, note.basis, note.evidence),)
        route, message = Route(hub.name), f"{note.claim}."
        yield Finding(
            None,
            key_hub.NAME,
            Severity.NOTE,
            (),
            route,
            message,
            note.remedy,
            evidence,
            hub.location,
        )


def _note(reading: Reading, rule: str, suspicion: Suspicion, refs: list[ColumnRef]) -> Finding:
    return Finding(
        task=None,
        rule=rule,
        severity=Severity.NOTE,
        columns=tuple(refs),
        route=Route(refs[0].table),
        message=f"{list_columns(refs)} {suspicion.claim}.",
        remedy=suspicion.remedy,
        evidence=(Evidence(rule, suspicion.basis, suspicion.evidence),),
        location=reading.schema.column(refs[0]).location,
    )


def likely_targets(reading: Reading) -> tuple[ColumnRef, ...]:
    """Each table's likeliest outcome, those of dated and well-connected tables first."""
    if len(reading.stored_tables) == 1:
        return _targets_of_a_flat_file(reading, reading.stored_tables[0])
    shared = conventions(reading)
    ranked = []
    for table in reading.stored_tables:
        if tables.is_lookup(reading, table) or is_history(reading, table):
            continue
        keys = table.key_columns
        values = [
            ref
            for ref in _telling(reading, table)
            if ref.column not in keys and ref.column not in shared
        ]
        best = max(values, key=lambda ref: _appeal(reading, table, ref), default=None)
        if best and (appeal := _appeal(reading, table, best)):
            links = len(reading.children.get(table.name, ())) + len(table.foreign_keys)
            weight = (
                appeal
                * (2 if table.time_column else 1)
                * (2 if tables.is_event(reading, table) else 1)
            )
            ranked.append((-weight * (1 + links) ** 0.5, best))
    return tuple(ref for _, ref in sorted(ranked)[:_MOST_TARGETS])


def _targets_of_a_flat_file(reading: Reading, table: Table) -> tuple[ColumnRef, ...]:
    """By the habits of machine learning, the label is called so or comes last."""
    keys = table.key_columns
    values = [ref for ref in table.refs if ref.column not in keys and not reading.is_time(ref)]
    called_so = [ref for ref in values if ref.column.lower() in _LABEL_NAMES]
    appeal = {ref: _appeal(reading, table, ref) for ref in values}
    outcomes = sorted(filter(appeal.get, values), key=lambda ref: -appeal[ref])
    last = [ref for ref in table.refs[-1:] if ref in values]
    return tuple(dict.fromkeys([*called_so, *outcomes[:_MOST_OUTCOMES], *last]))


def _appeal(reading: Reading, table: Table, ref: ColumnRef) -> int:
    """How much a column looks like something to predict, from 0."""
    name, kind = reading.column_name(ref), reading.schema.column(ref).kind
    if reading.is_time(ref) or reading.is_settled(ref) or name.ends_with(Meaning.IDENTIFIER):
        return 0
    if outcome_words(reading, ref):
        return 4 if kind == ValueKind.BOOLEAN else 3 if kind.is_number else 1
    return (
        2 if name.ends_with(Meaning.STATE, Meaning.RATING) and not name.has(Meaning.REGION) else 0
    )
