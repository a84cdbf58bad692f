"""Look names up in word lists."""

import tomllib
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from schemalint.vocabulary.meaning import Meaning
from schemalint.vocabulary.names import singular, words

# A shorter part is too often chance, as in "edit-or", unless it says what kind of value it is.
_SHORTEST_PART = 3
_SHORT_PARTS = ("is", "at", "on", "by", "id", "dt", "ts", "no", "cd")
_LONGEST_RUN = 40


class Vocabulary:
    """Words and phrases by meaning. A phrase hides the meanings of the words in it."""

    def __init__(self, entries: Mapping[Meaning, Iterable[str]]) -> None:
        self._meanings: dict[tuple[str, ...], set[Meaning]] = {}
        for meaning, phrases in entries.items():
            for phrase in phrases:
                key = tuple(map(singular, phrase.split("_")))
                self._meanings.setdefault(key, set()).add(meaning)
        self._longest_phrase = max(map(len, self._meanings), default=1)
        self._words = {word for phrase in self._meanings for word in phrase}
        self._terms: dict[str, tuple[str, ...]] = {}

    @staticmethod
    @cache
    def default() -> "Vocabulary":
        """The words that ship with the package."""
        lists = tomllib.loads(Path(__file__).with_name("english.toml").read_text("utf-8"))
        return Vocabulary({Meaning(key): text.split() for key, text in lists.items()})

    def terms(self, name: str) -> tuple[str, ...]:
        """The name's words in the singular, with run-together words taken apart."""
        if name not in self._terms:
            parts = (part for word in words(name) for part in self._split(word) or (word,))
            self._terms[name] = tuple(map(singular, parts))
        return self._terms[name]

    def phrases(self, name: str) -> list[tuple[str, frozenset[Meaning]]]:
        """The name's words and known phrases in order, each with its meanings, if any."""
        rest = self.terms(name)
        found = []
        while rest:
            sizes = range(min(self._longest_phrase, len(rest)), 1, -1)
            size = next((size for size in sizes if rest[:size] in self._meanings), 1)
            found.append((" ".join(rest[:size]), frozenset(self._meanings.get(rest[:size], ()))))
            rest = rest[size:]
        return found

    def meanings(self, name: str) -> frozenset[Meaning]:
        """Every meaning of any word or phrase in the name."""
        return frozenset(meaning for _, meanings in self.phrases(name) for meaning in meanings)

    def _split(self, word: str, parts: int = 4) -> tuple[str, ...] | None:
        """The word as a run of at most `parts` known words, longest first."""
        if word in self._words or singular(word) in self._words:
            return (word,)
        if parts == 1 or len(word) > _LONGEST_RUN:
            return None
        for cut in range(len(word) - 2, 1, -1):
            head, rest = word[:cut], word[cut:]
            fits = all(len(part) >= _SHORTEST_PART or part in _SHORT_PARTS for part in (head, rest))
            if fits and head in self._words and (tail := self._split(rest, parts - 1)):
                return (head, *tail)
        return None
