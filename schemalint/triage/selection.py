"""Choose rules by name or by prefix."""

from collections.abc import Collection, Iterable, Sequence

from schemalint.errors import ConfigError, suggestion

Selection = frozenset[str]


def rules_named(names: Iterable[str], rules: Collection[str]) -> Selection:
    """A rule's whole name means that rule; anything else is a prefix. Commas separate names."""
    found: set[str] = set()
    for name in filter(None, (part.strip() for each in names for part in each.split(","))):
        matches = [name] if name in rules else [rule for rule in rules if rule.startswith(name)]
        if not matches:
            raise ConfigError(f"There is no rule {name}. {suggestion(name, rules)}")
        found.update(matches)
    return Selection(found)


def select_rules(select: Sequence[str], ignore: Sequence[str], rules: Collection[str]) -> Selection:
    selected = rules_named(select, rules) if select else Selection(rules)
    if not (selection := selected - rules_named(ignore, rules)):
        raise ConfigError("select and ignore leave no rule to run. Ignore fewer, or select more.")
    return selection
