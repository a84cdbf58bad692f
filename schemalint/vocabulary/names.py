"""Names as words."""

import re
from functools import cache

_RUN = re.compile(r"[^\W\d_]+|\d+")
# Over a run's letter cases: "HTTPStatus" has two words and "IDs" has one.
_WORD = re.compile(r"U{2,}s(?![ls])|U+(?![ls])|U?[ls]+")
# The same cuts in one pass, which re can do only where it has classes for the two cases.
_ASCII_WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")


@cache
def words(name: str) -> tuple[str, ...]:
    """The lower-case words of a name in any casing. A run of digits is a word."""
    if name.isascii():
        return tuple(map(str.lower, _ASCII_WORD.findall(name)))
    found: list[str] = []
    for run in _RUN.findall(name):
        cases = "".join("U" if c.isupper() else "s" if c == "s" else "l" for c in run)
        found += (run[word.start() : word.end()].lower() for word in _WORD.finditer(cases))
    return tuple(found)


@cache
def singular(word: str) -> str:
    """A lower-case word without its regular plural ending."""
    if len(word) <= 3 or word.endswith(("ss", "us", "is")):
        return word
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    if word.endswith(("sses", "xes", "ches", "shes", "tuses")):
        return word[:-2]
    return word.removesuffix("s")
