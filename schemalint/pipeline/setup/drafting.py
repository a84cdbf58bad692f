"""Decide what a first config says, asking only what matters most."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import networkx as nx

from schemalint.config.file import config_from_values
from schemalint.config.settings import Config, TableSettings
from schemalint.errors import ConfigError
from schemalint.graph import key_graph
from schemalint.model.schema import ColumnRef, ForeignKey, Schema
from schemalint.pipeline.setup.clocks import clocks
from schemalint.pipeline.setup.draft import Clock, Draft, Hub, Interviewer
from schemalint.pipeline.setup.keys import key_settings
from schemalint.project import Project, earlier_project
from schemalint.rules.catalogue.key_hub import hubs
from schemalint.rules.reasoning.reading import Reading
from schemalint.rules.schema_survey import likely_targets
from schemalint.sources.source import Source

_MOST_TABLES = 20  # beyond this, only the doubtful ones are listed
_MOST_DOUBTS = 6
_MOST_TARGETS = 5
_MOST_HUBS = 4
_HUB_QUESTIONS = 2
_CLOCK_QUESTIONS = 3


def draft_config(source: Source, targets: Sequence[str], ask: Interviewer | None) -> Draft:
    """`source` is as it was read, with nothing inferred yet."""
    project = _settled(source, Config())
    schema = project.source.schema
    reading = Reading(schema, project.vocabulary)
    draft = Draft(schema, shipped_tasks=[task.name for task in source.tasks])

    likely = [ref for ref in likely_targets(reading) if _can_be_named(schema, ref)]
    likely = [] if source.tasks else likely[:_MOST_TARGETS]
    chosen = [schema.find_column(target) for target in targets]
    if ask and not chosen and not source.tasks:
        chosen = list(ask.targets(likely, schema.find_column))
    # A second task for a data set's own target would lack the columns that the first removes.
    shipped = {task.target for task in source.tasks}
    draft.tasks = _named((ref for ref in chosen if ref not in shipped), draft.shipped_tasks)
    if not chosen:
        draft.likely_tasks = _named(likely, ())

    draft.hubs = _hubs(reading, ask)
    if not source.complete:
        draft.clocks = {clock.table: clock for clock in clocks(reading)}
        draft.keys = key_settings(schema)
        draft.is_abridged = len(draft.clocks.keys() | draft.keys.keys()) > _MOST_TABLES
        _settle_clocks(draft, [ref.table for ref in chosen or likely], ask)
        draft.unnamed_keys = _unnamed_keys(draft, source)
        _settle_keys(draft, source)
    return draft


def _can_be_named(schema: Schema, ref: ColumnRef) -> bool:
    """With dots in names, two columns may be spelled alike."""
    try:
        return schema.find_column(str(ref)) == ref
    except ConfigError:
        return False


def _named(targets: Iterable[ColumnRef], taken: Sequence[str]) -> dict[str, ColumnRef]:
    tasks: dict[str, ColumnRef] = {}
    for ref in dict.fromkeys(targets):
        name = stem = "-".join(re.findall(r"[^\W_]+", str(ref).lower())) or "task"
        number = 1
        while name in tasks or name in taken:
            number += 1
            name = f"{stem}-{number}"
        tasks[name] = ref
    return tasks


def _hubs(reading: Reading, ask: Interviewer | None) -> list[Hub]:
    by_column: dict[str, Hub] = {}
    for table, keys in sorted(hubs(reading), key=lambda hub: -len(hub[1])):
        by_column.setdefault(keys[0].column.casefold(), Hub(keys[0].column, table.name, len(keys)))
    return [
        replace(hub, followed=ask.follows(hub)) if ask and place < _HUB_QUESTIONS else hub
        for place, hub in enumerate(list(by_column.values())[:_MOST_HUBS])
    ]


def _settle_clocks(draft: Draft, entities: Sequence[str], ask: Interviewer | None) -> None:
    graph = key_graph(draft.schema).to_undirected(as_view=True)
    starts = [name for name in entities if name in graph]
    hops = {
        name: distance
        for distance, layer in enumerate(nx.bfs_layers(graph, list(dict.fromkeys(starts))))
        for name in layer
    }
    # A wrong clock matters most near a target, and on a table that many others are linked to.
    doubts = sorted(
        (clock for clock in draft.clocks.values() if clock.doubt),
        key=lambda clock: (hops.get(clock.table, len(graph)), -len(graph[clock.table])),
    )
    if draft.is_abridged:
        draft.clocks = {clock.table: clock for clock in doubts[:_MOST_DOUBTS]}
        draft.unlisted_doubts = len(doubts) - len(draft.clocks)
    for clock in doubts[:_CLOCK_QUESTIONS]:
        if ask and (answer := ask.clock(clock)) is not None:
            column = answer if isinstance(answer, str) else None
            draft.clocks[clock.table] = Clock(clock.table, column, sure=True)


def _unnamed_keys(draft: Draft, source: Source) -> list[ForeignKey]:
    """The keys that only the rows suggest, where values may coincide."""
    if source.undeclared_rows is None:
        return []
    tables = {
        table.name: TableSettings(table.primary_key) for table in draft.schema.tables.values()
    }
    by_names = _settled(replace(source, undeclared_rows=None), Config(tables=tables))
    unnamed = _links(draft.schema) - _links(by_names.source.schema)
    return sorted(unnamed, key=lambda key: key.refs)


def _settle_keys(draft: Draft, source: Source) -> None:
    """Declare all of the keys or none: where some are declared, fewer others are inferred."""
    if draft.is_abridged:
        draft.keys = {}
    # An audit withdraws a primary key that was guessed from its name, but not a declared one.
    is_guess = source.undeclared_rows is None and any(
        "primary_key" in settings for settings in draft.keys.values()
    )
    if is_guess or not draft.keys:
        return
    before = _links(draft.schema)
    for _ in range(2):
        after = _links(_settled(source, config_from_values({"tables": draft.keys})).source.schema)
        if after == before:
            draft.pins_keys = True
            return
        # Declared keys end the test by the rows, which had refuted these.
        linked = {(key.table, key.columns) for key in before}
        refuted = [key for key in after if (key.table, key.columns) not in linked]
        draft.keys = key_settings(draft.schema, sorted(refuted, key=lambda key: key.refs))
    draft.keys = key_settings(draft.schema)


def _links(schema: Schema) -> set[ForeignKey]:
    tables = schema.tables.values()
    return {replace(key, inferred=False) for table in tables for key in table.foreign_keys}


def _settled(source: Source, config: Config) -> Project:
    """What a run with this config would see, without reading the source again."""
    schema = source.schema
    tables = {
        name: replace(table, foreign_keys=list(table.foreign_keys))
        for name, table in schema.tables.items()
    }
    copy = replace(
        schema, tables=tables, skipped=list(schema.skipped), open_keys=dict(schema.open_keys)
    )
    return earlier_project(replace(source, schema=copy), config, {})
