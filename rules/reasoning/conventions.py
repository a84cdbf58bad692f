"""Bookkeeping columns that a schema repeats on table after table, reported once."""

from collections import Counter

from schemalint.model.finding import Action, Basis, Remedy, Severity
from schemalint.rules.reasoning.context import Suspicion
from schemalint.rules.reasoning.reading import Reading
from schemalint.vocabulary import Meaning

_FEWEST_TABLES = 4
_ALWAYS_A_CONVENTION = 20  # tables, however many others there are


def conventions(reading: Reading) -> dict[str, int]:
    """The names of such columns, with the number of tables that have each."""
    stored = reading.stored_tables
    counts = Counter(name for table in stored for name in table.columns)
    return {
        name: count
        for name, count in counts.items()
        if count >= _ALWAYS_A_CONVENTION
        or (
            count >= _FEWEST_TABLES
            and count > len(stored) / 2
            and not reading.name(name).has(Meaning.STATE)  # each table's status is its own
        )
    }


def convention_note(name: str, total: int, named: int) -> Suspicion:
    return Suspicion(
        Severity.NOTE,
        f"{'follow' if named > 1 else 'follows'} a convention for cells that change later",
        Basis.STRUCTURE,
        f"{total} tables have a column {name}.",
        Remedy(Action.DROP, f"Drop {name} from the model's input in every table."),
    )
