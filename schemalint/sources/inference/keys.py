"""Primary and foreign keys of one column."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from schemalint.model.schema import Column, ForeignKey, Table, ValueKind
from schemalint.sources.inference.naming import (
    KEY_KINDS,
    Terms,
    meanings,
    spelling,
    split_identifier,
    table_terms,
    terms,
    types_agree,
)
from schemalint.vocabulary import Meaning, words

_RELATIVES = {"parent", "previous", "prev", "next", "root", "reply"}  # rows of the same table
_SUPERIORS = {("manager",), ("supervisor",), ("report", "to")}
_STAFF = {"employee", "staff"}
_USER_ROLES = {"author", "creator", "owner", "assignee", "sender", "recipient", "moderator"}
_ELSEWHERE = {"external", "ext", "legacy", "remote"}  # an id that another system gave


def primary_key(table: Table, subjects: set[str]) -> str | None:
    ranked = []
    for position, column in enumerate(table.columns.values()):
        if column.kind in KEY_KINDS and (parts := split_identifier(column.name)):
            stem, suffix = parts
            # A `number` or a `key` is often an ordinary value, so it must lead its table.
            if (not stem or spelling(stem) in subjects) and (suffix == "id" or position == 0):
                ranked.append((suffix != "id", position, column.name))
    return min(ranked)[-1] if ranked else None


class Parents:
    """The tables that have a one-column key, by the names that a column may refer to them with."""

    def __init__(self, tables: list[Table], subjects: dict[str, set[str]]) -> None:
        self._by_subject: dict[str, list[Table]] = defaultdict(list)
        self._by_key_name: dict[str, list[Table]] = defaultdict(list)
        self._by_ending: dict[str, list[Table]] = defaultdict(list)
        # Where keys are declared as a rule, a column without one is more likely to be no key.
        self._guess_freely = 4 * sum(bool(table.foreign_keys) for table in tables) < len(tables)
        for table in tables:
            if len(table.primary_key) != 1:
                continue
            for subject in subjects[table.name]:
                self._by_subject[subject].append(table)
            name = table_terms(table)
            key_name = terms(table.primary_key[0])
            if name[1:] and key_name == ("id",):  # a module's prefix, as in auth_user
                self._by_ending[spelling(name[1:])].append(table)
            borrowed = any(key.columns == table.primary_key for key in table.foreign_keys)
            if len(key_name) > 1 and not borrowed:
                self._by_key_name[spelling(key_name)].append(table)

    def called(self, name: Terms, child: Table) -> Table | None:
        """The one table that `child` means by a name."""
        return _nearest(child, self._by_subject.get(spelling(name), []), name)

    def key_of(self, table: Table, column: Column) -> ForeignKey | None:
        if column.kind not in KEY_KINDS:
            return None
        stem, suffix = split_identifier(column.name) or (terms(column.name), "")
        named = next(filter(None, self._readings(table, column, stem, suffix)), [])
        fitting = [p for p in named if types_agree(column, p.columns[p.primary_key[0]])]
        parent = _nearest(table, fitting, stem)
        if parent is None or (parent is table and table.primary_key == (column.name,)):
            return None
        return ForeignKey(table.name, (column.name,), parent.name, parent.primary_key, True)

    def _readings(
        self, table: Table, column: Column, stem: Terms, suffix: str
    ) -> Iterator[list[Table]]:
        """The tables that the column's name could mean, surest reading first."""
        if suffix:
            yield self._tables(stem, suffix)
        if table.primary_key == (column.name,):
            return
        if not column.unique:  # or else it is this table's own natural key, under a shared name
            yield self._by_key_name.get(spelling(terms(column.name)), [])
        if not stem or _ELSEWHERE.intersection(stem):
            return
        if len(table.primary_key) == 1 and _names_a_relative(table, column, stem, suffix):
            yield [table]
        if suffix:
            for start in range(1, len(stem)):  # a role comes first, as in billing_user_id
                if found := self._tables(stem[start:], suffix):
                    # On its own table, such a column is mostly the row's id in another system.
                    yield [p for p in found if p is not table or _RELATIVES.intersection(stem)]
                    return
        if self._guess_freely and (suffix == "id" or (not suffix and _may_be_bare_key(column))):
            yield from self._loose_readings(table, stem, bare=not suffix)

    def _loose_readings(self, table: Table, stem: Terms, *, bare: bool) -> Iterator[list[Table]]:
        stem = stem[:-1] if stem[1:] and stem[-1].isdigit() else stem
        yield [parent for parent in self._tables(stem, "id") if parent is not table]
        own = table_terms(table)
        for size in range(len(own), 0, -1):  # artist.type for artist_type
            yield [p for p in self._tables((*own[:size], *stem), "id") if p is not table]
        if (
            stem[-1] == "by"
            or (stem[1:] and stem[-1] == "uid")
            or (not bare and stem[-1] in _USER_ROLES)
        ):
            yield self._tables(("user",), "id") or self._by_ending.get("user", [])
        if not bare:  # partner_id for res_partner
            found = self._by_ending.get(spelling(stem), [])
            yield found if len(found) == 1 and found[0] is not table else []

    def _tables(self, stem: Terms, suffix: str) -> list[Table]:
        tables = self._by_subject.get(spelling(stem), []) if stem else []
        return [t for t in tables if suffix == "id" or suffix in terms(t.primary_key[0])]


def _names_a_relative(table: Table, column: Column, stem: Terms, suffix: str) -> bool:
    if suffix != "id" and (suffix or column.kind is not ValueKind.INTEGER):
        return False
    if stem in _SUPERIORS:
        return bool(_STAFF.intersection(table_terms(table)[-1:]))
    return stem == ("parent",)


def _may_be_bare_key(column: Column) -> bool:
    """Whether a name such as `artist` could hold an id. `likes` and `year` hold amounts."""
    if column.kind is not ValueKind.INTEGER or words(column.name)[-1] != terms(column.name)[-1]:
        return False
    return not meanings(column.name) & {Meaning.AGGREGATE, Meaning.DURATION, Meaning.RATING}


def _nearest(child: Table, candidates: list[Table], name: Terms) -> Table | None:
    """Among namesakes, the one in the child's schema, then its layer, then with the plain name."""
    if len(candidates) < 2:
        return candidates[0] if candidates else None
    home, layer = child.name.rpartition(".")[0], table_terms(child)[:1]
    preferences: tuple[Callable[[Table], bool], ...] = (
        lambda parent: bool(home) and parent.name.rpartition(".")[0] == home,
        lambda parent: table_terms(parent)[:1] == layer,
        lambda parent: spelling(table_terms(parent)) == spelling(name),
    )
    for prefers in preferences:
        candidates = list(filter(prefers, candidates)) or candidates
    return candidates[0] if len(candidates) == 1 else None
