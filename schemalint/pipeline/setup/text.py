"""Word a draft as TOML. Each setting that is a comment works once its `# ` is removed."""

import glob
import textwrap
from collections.abc import Iterator, Sequence

from schemalint.config.file import VERSION
from schemalint.config.toml_text import Value, comment, key, setting, value, visible
from schemalint.model.schema import ColumnRef, ForeignKey, TableKind
from schemalint.pipeline.setup.draft import Clock, Draft
from schemalint.reports.text import counted, listed

MARK = "CHECK:"
_WIDTH = 98
_MOST_NAMES = 4


def config_text(draft: Draft) -> str:
    paragraphs = [_head(draft), _hubs(draft), _csv(draft), *_tasks(draft), *_tables(draft)]
    return "\n\n".join(filter(None, map("\n".join, paragraphs))) + "\n"


def _head(draft: Draft) -> Iterator[str]:
    yield from _prose('Settings for schemalint. To turn on one that is a comment, remove its "# ".')
    yield setting("version", VERSION)
    for variable in filter(None, (source.variable for source in draft.sources)):
        yield from _prose(f"The URL holds a secret, so it is read from ${variable}.")
    yield setting("sources", [source.spec for source in draft.sources])
    if draft.dialect:
        remark = "inferred from the SQL" if draft.schema.dialect_inferred else ""
        yield _remarked(setting("dialect", draft.dialect), remark)


def _hubs(draft: Draft) -> Iterator[str]:
    hubs = [hub for hub in draft.hubs if not hub.followed]
    if not hubs:
        return
    why = "A key that many tables share, such as a tenant's, puts them all within two hops."
    if any(hub.followed is None for hub in hubs):
        why = f"{MARK} {why} Turn on only those that your model does not follow."
    yield from _prose(why)
    yield "not_followed = ["
    for hub in hubs:
        entry = f"{value(f'*.{glob.escape(hub.column)}')},"
        line = _remarked(entry, f"{hub.holders} tables refer to {hub.table}")
        yield f"  {comment(line) if hub.followed is None else line}"
    yield "]"


def _csv(draft: Draft) -> Iterator[str]:
    if draft.csv:
        yield "[csv]"
        yield from (setting(name, item) for name, item in draft.csv.items())


def _tasks(draft: Draft) -> Iterator[list[str]]:
    if draft.shipped_tasks:
        yield _prose(f"The data set brings its own tasks: {_some(draft.shipped_tasks)}.")
    for name, target in draft.tasks.items():
        yield [*_task(name, target), *_prediction_time(draft, target)]
    if draft.tasks or draft.shipped_tasks:
        return
    lead = f"{MARK} What do you predict?"
    if not draft.likely_tasks:
        yield _prose(f'{lead} Add a table [tasks.NAME] that says target = "TABLE.COLUMN".')
        return
    lines = _prose(f"{lead} Turn on any of these likely targets, or name your own.")
    for name, target in draft.likely_tasks.items():
        lines += map(comment, _task(name, target))
    yield lines


def _task(name: str, target: ColumnRef) -> list[str]:
    return [f"[{key('tasks', name)}]", setting("target", str(target))]


def _prediction_time(draft: Draft, target: ColumnRef) -> list[str]:
    clock = draft.clocks.get(target.table)
    column = clock.column if clock else draft.schema.tables[target.table].time_column
    if column:
        return _prose(f"Predicted as of {target.table}.{column}. If later, set prediction_time.")
    if len(draft.schema.tables) == 1:
        return []
    return _prose(
        f"{MARK} Nothing dates the rows of {target.table}, so a model sees every linked row. "
        "Set prediction_time, or the table's time."
    )


def _tables(draft: Draft) -> Iterator[list[str]]:
    names = [*draft.clocks] if draft.is_abridged else [*draft.schema.tables]
    names = [name for name in names if name in draft.clocks or name in draft.keys]
    if draft.is_abridged:
        yield _prose(_abridged(draft))
    elif names:
        yield _prose(
            "What the source does not state was inferred as below. A table's time is when each "
            "row came to exist, or false for none. What stays a comment is inferred on each run."
        )
    for name in names:
        lines = [f"[{key('tables', name)}]"]
        if name in draft.clocks:
            lines += _clock(draft.clocks[name])
        for label, item in draft.keys.get(name, {}).items():
            if label == "foreign_keys":
                lines += _unnamed([link for link in draft.unnamed_keys if link.table == name])
            lines.append(setting(label, item) if draft.pins_keys else _off(label, item))
        yield lines
    if draft.is_abridged:
        yield _unnamed(draft.unnamed_keys)
    if open_keys := [str(ref) for ref in draft.schema.open_keys]:
        yield _prose(
            f"{MARK} Not every parent is known of these polymorphic keys: {_some(open_keys)}. "
            "Run `schemalint schema` to see how to declare them."
        )


def _unnamed(keys: Sequence[ForeignKey]) -> list[str]:
    links = _some([f"{link.refs[0]} -> {link.references}" for link in keys])
    advice = "Set a wrong key to false."
    return _prose(f"{MARK} Only the values suggest {links}. {advice}") if keys else []


def _abridged(draft: Draft) -> str:
    tables = [table for table in draft.schema.tables.values() if table.kind is TableKind.TABLE]
    counts = {
        "time column": sum(table.time_inferred for table in tables),
        "primary key": sum(table.primary_key_inferred for table in tables),
        "foreign key": sum(link.inferred for table in tables for link in table.foreign_keys),
    }
    inferred = listed(counted(number, noun) for noun, number in counts.items() if number)
    text = (
        f"Inferred on each run, for {counted(len(tables), 'table')}: {inferred or 'nothing'}. "
        "Run `schemalint schema` to see them."
    )
    if draft.clocks:
        text += " A table's time is when each row came to exist, or false for none."
    if draft.unlisted_doubts:
        total = draft.unlisted_doubts + len(draft.clocks)
        text += f" Of {total} times in doubt, these are nearest to the targets."
    return text


def _clock(clock: Clock) -> Iterator[str]:
    if clock.sure:
        yield setting("time", clock.column or False)
        return
    shown, *others = filter(None, (clock.column, *clock.rivals))
    if clock.doubt:
        subject = f"{clock.column} is used, but" if clock.column else "There is"
        choice = f" Other choices: {listed(others)}." if others else ""
        yield from _prose(f"{MARK} {subject} {clock.doubt}.{choice}")
    yield _off("time", shown)


def _off(name: str, item: Value) -> str:
    return comment(setting(name, item))


def _some(names: Sequence[str]) -> str:
    return listed(names, _MOST_NAMES)


def _remarked(line: str, remark: str) -> str:
    return f"{line}  {comment(remark)}" if remark else line


def _prose(text: str) -> list[str]:
    lines = textwrap.wrap(visible(text), _WIDTH, break_long_words=False, break_on_hyphens=False)
    return [comment(line) for line in lines]
