"""Write keys, values and comments as TOML, in which any name stays text on one line."""

import json
import re
from collections.abc import Mapping, Sequence
from datetime import datetime

Value = str | bool | int | datetime | Sequence["Value"] | Mapping[str, "Value"]

_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")


def key(*parts: str) -> str:
    """`key("tables", "a.b")` is `tables."a.b"`."""
    return ".".join(part if _BARE_KEY.fullmatch(part) else value(part) for part in parts)


def value(item: Value) -> str:
    if isinstance(item, str | int):  # JSON spells these as TOML does
        return visible(json.dumps(item, ensure_ascii=False))
    if isinstance(item, datetime):
        return item.isoformat()
    if isinstance(item, Mapping):
        return f"{{ {', '.join(setting(name, each) for name, each in item.items())} }}"
    return f"[{', '.join(map(value, item))}]"


def setting(name: str, item: Value) -> str:
    return f"{key(name)} = {value(item)}"


def comment(text: str) -> str:
    return f"# {visible(text)}".rstrip()


def visible(text: str) -> str:
    """With an escape for each character that would end the line or not be seen."""
    return "".join(char if char.isprintable() else f"\\U{ord(char):08X}" for char in text)
