"""Where each table and column is written in the Python source."""

import ast
import inspect
import os
import sys
from collections.abc import Iterator, Sequence
from types import ModuleType

import sqlalchemy
from sqlalchemy.orm import Mapper

from schemalint.model.schema import Location

Places = dict[tuple[str, str | None], Location]  # by table's full name, and column or None


def find_places(modules: Sequence[ModuleType]) -> Places:
    places: Places = {}
    in_classes: dict[tuple[str, str, str | None], Location] = {}
    for module in modules:
        try:
            text, path = inspect.getsource(module), os.path.relpath(inspect.getfile(module))
        except (OSError, TypeError):
            continue  # an empty, compiled or namespace module
        lines = text.split("\n")
        for owner, member, node, in_class in _definitions(ast.parse(text)):
            place = Location(path, node.lineno, node.col_offset + 1, lines[node.lineno - 1])
            if in_class:
                in_classes[module.__name__, owner, member] = place
            else:
                places[owner, member] = place
    for mapper in _mappers(modules):
        members = [(None, mapper.local_table, None)] + [
            (key, column.table, column.name)
            for key, column in mapper.columns.items()
            if isinstance(column, sqlalchemy.Column)
        ]
        for key, table, column in members:
            bases = ((base.__module__, base.__name__, key) for base in mapper.class_.__mro__)
            found = next(filter(None, map(in_classes.get, bases)), None)
            if found and isinstance(table, sqlalchemy.Table):
                places.setdefault((table.fullname, column), found)
    return places


def defining_modules(given: Sequence[sqlalchemy.MetaData]) -> list[ModuleType]:
    """The loaded modules that hold one of the tables, or a class that is mapped to one."""
    tables = {id(table) for metadata in given for table in metadata.tables.values()}

    def is_own(value: object) -> bool:
        # Not isinstance or getattr, which would wake another library's lazy objects.
        return (
            id(vars(value).get("__table__") if issubclass(type(value), type) else value) in tables
        )

    modules = [m for m in sys.modules.copy().values() if tables and type(m) is ModuleType]
    return [module for module in modules if any(map(is_own, list(vars(module).values())))]


def _mappers(modules: Sequence[ModuleType]) -> list[Mapper[object]]:
    classes = (c for module in modules for c in vars(module).values() if type(c) is not ModuleType)
    found = (vars(c).get("__mapper__") for c in classes if issubclass(type(c), type))
    return list(dict.fromkeys(mapper for mapper in found if isinstance(mapper, Mapper)))


def _definitions(tree: ast.AST) -> Iterator[tuple[str, str | None, ast.stmt | ast.expr, bool]]:
    """Each class and its attributes, and each `Table(...)` and its columns."""
    for node in ast.walk(tree):
        if isinstance(node, ast.ClassDef):
            yield node.name, None, node, True
            for statement in node.body:
                match statement:
                    case (
                        ast.Assign(targets=[ast.Name(name)])
                        | ast.AnnAssign(target=ast.Name(name))
                        | ast.FunctionDef(name=name)
                    ):
                        yield node.name, name, statement, True
        elif isinstance(node, ast.Call) and (table := _name_given(node, "Table")):
            for keyword in node.keywords:
                if keyword.arg == "schema" and isinstance(keyword.value, ast.Constant):
                    table = f"{keyword.value.value!s}.{table}"
            yield table, None, node, False
            for argument in node.args:
                if column := _name_given(argument, "Column"):
                    yield table, column, argument, False


def _name_given(node: ast.expr, constructor: str) -> str | None:
    match node:
        case ast.Call(ast.Name(called) | ast.Attribute(attr=called), [ast.Constant(str(name)), *_]):
            return name if called == constructor else None
    return None
