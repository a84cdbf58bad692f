"""Which columns a trigger writes and from what, following the routines that it calls."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace

from sqlglot import exp

from schemalint.model.schema import Column, Location, Mechanism
from schemalint.sources.ddl.assignments import assignments
from schemalint.sources.ddl.catalog import (
    Catalog,
    Lineage,
    NotUnderstoodError,
    Relation,
    Routine,
    Trigger,
)
from schemalint.sources.ddl.lineage import Output, Scope, Tracer, outputs_of
from schemalint.sources.ddl.parsing import parse
from schemalint.sources.ddl.script import Fragment
from schemalint.sources.ddl.steps import Kind, Step, steps
from schemalint.sources.ddl.triggers import routine_body

_CALL = re.compile(r"""(?i:\b(?:EXEC(?:UTE)?|CALL)\s+|^|(?<![\w."`\]])(?=[\w."`\[\]]+\s*\())""")
_CLOCKS = re.compile(
    r"\b(?:old|deleted|now|current_\w+|\w+_timestamp|sys\w*(?:date|time)\w*|get\w*date|localtime\w*"
    r"|select|unixepoch|nextval|random|session_user)\b",
    re.IGNORECASE,
)
_OPERATION = re.compile(r"\(*\s*(?:TG_OP\s*=\s*'(\w+)'|(INSERT|UPDAT|DELET)ING\b)", re.IGNORECASE)
# `n += 1` is spelled out, and Oracle's :NEW and a @variable become plain names.
_NOT_FOR_SQLGLOT = re.compile(r"(?<![\w.])([\w.\[\]]+)\s*([-+*/])=|(?<![\w:@])[:@](?=[A-Za-z_])")
_ROW_COLUMN = re.compile(r"""(?i)\b(?:(?:NEW|OLD)\.|UPDATE\s*\()([\w"`\[\]]+)""")
_MAX_CALL_DEPTH = 20
# Trigger functions that come with PostgreSQL. Each sets the column named by its first argument.
_STAMPS = ("moddatetime", "insert_username")
_SEARCH_VECTORS = ("tsvector_update_trigger", "tsvector_update_trigger_column")


@dataclass
class _Branch:
    """What is known inside an IF: the values that lead here, and the events that can."""

    condition: Output
    events: set[str]
    remaining: set[str]  # the events left for its later branches


@dataclass
class _Frame:
    """One routine while it is read."""

    scope: Scope
    branches: list[_Branch]
    result: Output = field(default_factory=lambda: Output(""))


def trace_trigger(catalog: Catalog, trigger: Trigger) -> list[Lineage]:
    return _TriggerReader(catalog, trigger).read()


class _TriggerReader:
    def __init__(self, catalog: Catalog, trigger: Trigger) -> None:
        self.catalog, self.trigger, self.table = catalog, trigger, trigger.relation.whole()
        self.tracer = Tracer(catalog, former_names=True)
        self.found: list[Lineage] = []
        self.results: dict[tuple[object, ...], Output] = {}
        self.depth = 0
        row = outputs_of(self.table, former_names=True)
        names = ["new", "old", "inserted", "deleted", *trigger.aliases]
        # NEW is one row, so it is not what a count(*) in the body counts.
        self.rows = Scope(dict.fromkeys(names, row), records=dict.fromkeys(names, row))

    def read(self) -> list[Lineage]:
        trigger = self.trigger
        entry = _Branch(Output("", list(trigger.watched)), trigger.events, set())
        frame = _Frame(self._scope(), [entry])
        if trigger.condition:
            entry.condition.absorb(self._condition(trigger.condition, frame))
        if trigger.function is None:
            self._run(trigger.body, frame)
        elif trigger.function.overloads:
            self._call(trigger.function, [], frame)
        else:
            self._built_in(trigger.function.name.table.lower(), frame)
        return self.found

    def _scope(self) -> Scope:
        return Scope(dict(self.rows.named_queries), {"": []}, self.rows)

    def _built_in(self, name: str, frame: _Frame) -> None:
        names = self.trigger.body.cut(0).take_names()
        columns = [self.table.find(name, former_names=True) for name in names]
        if name in (*_STAMPS, *_SEARCH_VECTORS) and columns and columns[0]:
            value = Output("", [column for column in columns[2:] if column])
            code = self.trigger.body
            self._own_row(columns[0], value, code.location, frame, pure=name not in _STAMPS)
        elif name != "suppress_redundant_updates_trigger":
            self._report(self.trigger.location, f"the function {name} is not defined")

    def _report(self, location: Location, why: object) -> None:
        self.catalog.skip(location, f"what a trigger writes is not fully read: {why}")

    def _run(self, body: Fragment, frame: _Frame) -> None:
        try:
            for step in steps(body):
                try:
                    self._step(step, frame)
                except NotUnderstoodError as error:
                    self._report(step.code.location, error)
        except NotUnderstoodError as error:
            self._report(body.location, error)

    def _step(self, step: Step, frame: _Frame) -> None:
        branches = frame.branches
        match step.kind:
            case Kind.IF:
                branches.append(
                    _Branch(replace(branches[-1].condition), set(), branches[-1].events)
                )
                self._enter(step.code, frame)
            case Kind.ELSIF if len(branches) > 1:
                self._enter(step.code, frame)
            case Kind.ELSE if len(branches) > 1:
                branches[-1].events = branches[-1].remaining
            case Kind.END_IF if len(branches) > 1:
                branches.pop()
            case Kind.DYNAMIC:
                raise NotUnderstoodError("it builds SQL at run time")
            case Kind.RETURN:
                if step.code and not step.code.peek("(?:NEW|OLD|NULL)$"):
                    frame.result.absorb(self._condition(step.code, frame))
                frame.result.absorb(branches[-1].condition)
                for outer in branches[:-1]:  # whether the rest runs now depends on it
                    outer.condition.absorb(branches[-1].condition)
            case Kind.ASSIGN:
                self._assign(step, frame)
            case Kind.WRITE:
                self._write(step.code, frame)
            case Kind.OTHER if step.code.peek("SELECT|WITH"):  # a SQL function's result
                frame.result.absorb(self._condition(step.code, frame))
            case Kind.OTHER:
                self._calls(step.code, frame)

    def _enter(self, condition: Fragment, frame: _Frame) -> None:
        branch = frame.branches[-1]
        branch.events = branch.remaining
        operation = _OPERATION.match(condition.code)
        if operation and not condition.search(r"\bOR\b"):
            stem = (operation[1] or operation[2]).upper()
            branch.events = {event for event in branch.remaining if event.startswith(stem)}
            if not condition.search(r"\bAND\b"):
                branch.remaining = branch.remaining - branch.events
        branch.condition.absorb(self._condition(condition, frame))

    def _condition(self, code: Fragment, frame: _Frame) -> Output:
        """What an expression reads. If it does not parse, the row's columns that it names."""
        value = self._calls(code, frame)
        with suppress(NotUnderstoodError):
            for output in self._values(code, frame):
                value.absorb(output)
        named = (
            self.table.find(code.code[slice(*m.span(1))].strip('"`[]'))
            for m in _ROW_COLUMN.finditer(code.mask)
        )
        value.absorb(Output("", [column for column in named if column]))
        return value

    def _parse(self, code: Fragment, prefix: str = "") -> exp.Expr:
        sql = code.code
        for match in reversed(list(_NOT_FOR_SQLGLOT.finditer(code.mask))):
            name = sql[match.start() : match.end(1)] if match[1] else ""
            plain = f"{name} = {name} {match[2]}" if name else ""
            sql = sql[: match.start()] + plain + sql[match.end() :]
        return parse(prefix + sql, self.catalog.dialect)

    def _values(self, code: Fragment, frame: _Frame) -> list[Output]:
        query = self._parse(code, "" if code.peek(r"SELECT|WITH|\(\s*SELECT.*\)$") else "SELECT ")
        return self.tracer.outputs(query, frame.scope, filters=True)

    def _calls(self, code: Fragment, frame: _Frame) -> Output:
        """Read every known routine that `code` calls, and give what their results depend on."""
        value = Output("")
        for match in _CALL.finditer(code.mask) if self.catalog.routines else ():
            rest = code.cut(match.end())
            if rest.peek(r"""\w+|["`\[]_+""") and (
                routine := self.catalog.routine(rest.take_name())
            ):
                listed = rest.take_group() if rest.peek(r"\(") else rest
                arguments = [self._condition(item, frame) for item in listed.items()]
                value.absorb(self._call(routine, arguments, frame))
        return value

    def _call(self, routine: Routine, arguments: list[Output], caller: _Frame) -> Output:
        branch = caller.branches[-1]
        inputs = (frozenset(map(id, value.inputs)) for value in (branch.condition, *arguments))
        key = (routine, frozenset(branch.events), *inputs)
        if key in self.results:
            return self.results[key]
        if self.depth == _MAX_CALL_DEPTH:
            raise NotUnderstoodError(f"its calls nest more than {_MAX_CALL_DEPTH} deep")
        result = self.results[key] = Output("")
        self.depth += 1
        for names, definition in routine.overloads.items():
            entry = _Branch(replace(branch.condition), branch.events, set())
            frame = _Frame(self._scope(), [entry], result)
            for name, argument in zip(names, arguments, strict=False):
                self._bind(name, [argument], frame)
            try:
                self._run(routine_body(definition), frame)
            except NotUnderstoodError as error:
                self._report(definition.location, error)
        self.depth -= 1
        return result

    def _bind(self, name: str, values: list[Output], frame: _Frame) -> None:
        """A variable keeps all that it was ever given, since any branch may have run."""
        variable = replace(frame.scope.lookup("", name) or Output(""), name=name)
        for value in (*values, frame.branches[-1].condition):
            variable.absorb(value)
        frame.scope.sources[""].insert(0, variable)
        frame.scope.records[name.casefold()] = values if len(values) > 1 else [*values, variable]

    def _assign(self, step: Step, frame: _Frame) -> None:
        called = self._calls(step.code, frame)
        if any(self._is_new(target) for target in step.targets):
            values = self._values(step.code, frame)
        else:
            try:
                values = self._values(step.code, frame)
            except NotUnderstoodError:
                values = [self._condition(step.code, frame)]
        for value in values:
            value.absorb(called)
        for target, value in zip(step.targets, values, strict=False):
            if not self._is_new(target):
                self._bind(target[0], values if len(step.targets) == 1 else [value], frame)
            elif column := self.table.find(target[1], former_names=True):
                is_frozen = re.fullmatch(
                    rf"(?i):?OLD\.\W?{re.escape(target[1])}\W?", step.code.code
                )
                if not is_frozen:
                    pure = self._is_pure(step.code.code, frame)
                    self._own_row(column, value, step.code.location, frame, pure=pure)

    def _is_new(self, target: list[str]) -> bool:
        name = target[0].casefold()
        return len(target) == 2 and self.trigger.aliases.get(name, name) == "new"

    def _is_pure(self, sql: str, frame: _Frame) -> bool:
        """Whether the text computes from the new row alone: no clock, old value or variable."""
        words = set(re.findall(r"(?<![\w.])\w+", sql.casefold()))
        is_indirect = words & {*frame.scope.records, *self.catalog.routines}
        return not is_indirect and not _CLOCKS.search(sql)

    def _own_row(
        self, column: Column, value: Output, location: Location, frame: _Frame, *, pure: bool
    ) -> None:
        """A formula over the row itself changes only when its inputs do, so it is no rewrite."""
        branch = frame.branches[-1]
        is_formula = pure and value.inputs and len(frame.branches) == 1
        only_tidies = all(source is column for source in value.inputs)
        if is_formula and ("INSERT" in branch.events or only_tidies):
            rewrites = False
        else:
            rewrites = "UPDATE" in branch.events
        self._record(self.table, column, value, location, frame, rewrites=rewrites)

    def _record(
        self,
        table: Relation,
        column: Column,
        value: Output,
        location: Location,
        frame: _Frame,
        *,
        rewrites: bool,
    ) -> None:
        branch, merged = frame.branches[-1], replace(value)
        merged.absorb(branch.condition)
        ignored = {id(column), *map(id, table.primary_key)}
        inputs = [source for source in merged.inputs if id(source) not in ignored]
        if branch.events:
            self.found.append(
                Lineage(column, inputs, Mechanism.TRIGGER, value.aggregates, rewrites, location)
            )

    def _write(self, code: Fragment, frame: _Frame) -> None:
        called = self._calls(code, frame)
        statement = self._parse(code.before(r"\b(?:RETURNING)\b"))
        for write in assignments(self.tracer, statement, frame.scope):
            write.value.absorb(called)
            if write.on_same_key and write.table is self.table:
                pure = self._is_pure(write.expression.sql(), frame)
                self._own_row(write.column, write.value, code.location, frame, pure=pure)
                continue
            if write.accumulates:
                write.value.aggregates = write.value.aggregates or self.table
            table, column = write.table, write.column
            self._record(table, column, write.value, code.location, frame, rewrites=write.rewrites)
