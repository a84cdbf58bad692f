"""SQL for an aggregate's value after each time that it changed."""

from schemalint.model.aggregate import Aggregate, Fold, Value
from schemalint.model.schema import Schema, Table
from schemalint.repair.plan import History
from schemalint.repair.sql.dating import Dating
from schemalint.repair.sql.spelling import Spelling

_FROM_ZERO = (Fold.COUNT, Fold.EXISTS, Fold.SUM)


def history_rows(history: History, schema: Schema, dating: Dating, spell: Spelling) -> str:
    """A relation of the parent's key as `key_0` and so on, `changed_at` and `figure`."""
    aggregate, key = history.aggregate, history.aggregate.key
    child, parent = schema.tables[key.table], schema.tables[key.references]
    children, parents = dating.rows(child, "c"), dating.rows(parent, "p")
    time = dating.at(history.moment, child, "c", children.time)
    names = [spell.name(column) for column in key.referenced_columns]
    amount, counts = _amount(aggregate, child, spell)
    keys = ", ".join(f"p.{name} AS key_{place}" for place, name in enumerate(names))
    events = (
        f"    SELECT {keys}, {time} AS changed_at, {amount} AS amount\n"
        f"    FROM {children.rows}\n"
        f"    JOIN {spell.table(parent)} p ON {dating.link(key, 'c', 'p')}{counts}"
    )
    are_alike = dating.counts_time(parent) == dating.counts_time(child)
    if aggregate.fold in _FROM_ZERO and parents.time and are_alike:
        events += f"\n    UNION ALL\n    SELECT {keys}, {parents.time}, 0 FROM {parents.rows}"
    keys = ", ".join(f"e.key_{place}" for place in range(len(names)))
    window = f"OVER (PARTITION BY {keys} ORDER BY e.changed_at)"
    return (
        f"(\n  SELECT {keys}, e.changed_at, {_running(aggregate.fold, window, spell)} AS figure\n"
        f"  FROM (\n{events}\n  ) e\n  WHERE e.changed_at IS NOT NULL\n"
        f"  GROUP BY {keys}, e.changed_at\n)"
    )


def _amount(aggregate: Aggregate, child: Table, spell: Spelling) -> tuple[str, str]:
    """What one child adds, and the WHERE clause that picks those that add anything."""
    if aggregate.column is None:
        return "1", ""
    column, cell = child.columns[aggregate.column], f"c.{spell.name(aggregate.column)}"
    if aggregate.category is None:
        value = spell.time(cell, column) if column.kind.is_time else spell.number(cell, column.kind)
        return value, f"\n    WHERE {cell} IS NOT NULL"

    def holds(value: Value) -> str:
        return f"{cell} = {spell.constant(value, column.kind)}"

    plus = holds(aggregate.category)
    if aggregate.minus is None:
        return "1", f"\n    WHERE {plus}"
    return f"CASE WHEN {plus} THEN 1 ELSE -1 END", f"\n    WHERE {plus} OR {holds(aggregate.minus)}"


def _running(fold: Fold, window: str, spell: Spelling) -> str:
    total = f"SUM(SUM(e.amount)) {window}"
    match fold:
        case Fold.EXISTS:
            return f"CASE WHEN {total} > 0 THEN 1 ELSE 0 END"
        case Fold.MEAN:
            return f"{spell.real(total)} / SUM(COUNT(*)) {window}"
        case Fold.MIN | Fold.MAX:
            return f"{fold.name}({fold.name}(e.amount)) {window}"
    return total
