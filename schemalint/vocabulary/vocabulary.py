"""Look names up in word lists."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property

from schemalint.errors import ConfigError, suggestion
from schemalint.vocabulary.language import Entries, Language, fold, index, languages
from schemalint.vocabulary.meaning import Meaning
from schemalint.vocabulary.names import singular, words

Phrases = tuple[tuple[str, frozenset[Meaning]], ...]

# A shorter part is too often chance, as in "edit-or", unless it says what kind of value it is.
_SHORTEST_PART = 3
_SHORT_PARTS = ("is", "at", "on", "by", "id", "dt", "ts", "no", "nr", "cd")
_SHORTEST_COMPOUND_PART = 5
_SHORTEST_SKELETON = 4
_LONGEST_RUN = 40
_NONE = frozenset[Meaning]()
# A language is a schema's once it accounts for this many of its words, and this share of them.
_FEWEST_WORDS = 3
_SMALLEST_SHARE = 0.08


class Vocabulary:
    """Words and phrases by meaning. A phrase hides the meanings of the words in it."""

    def __init__(
        self,
        entries: Mapping[Meaning, Iterable[str]],
        known: Sequence[Language] = (),
        spoken: Sequence[Language] = (),
    ) -> None:
        """`entries` are added to the `known` languages; those `spoken` settle what is ambiguous."""
        self._own = {meaning: list(phrases) for meaning, phrases in entries.items()}
        self._known, self._spoken = known, spoken
        self._meanings: Entries = {}
        for language in reversed(known):  # the first language has the last word
            self._meanings |= language.entries
        for language in reversed(spoken):
            self._meanings |= language.local
        for phrase, meanings in index({str(k): v for k, v in self._own.items()}).items():
            is_muted = meanings == {Meaning.PLAIN}
            self._meanings[phrase] = meanings.union(
                () if is_muted else self._meanings.get(phrase, ())
            )
        self._longest_phrase = {
            p[0]: len(p) for p in sorted(self._meanings, key=len)
        }  # by first word
        self._words = {word for phrase in self._meanings for word in phrase}
        self._abbreviations = {
            short: word
            for language in (*known[:1], *spoken)
            for short, word in language.abbreviations.items()
        }
        self._readings: dict[str, tuple[str, ...]] = {}
        self._terms: dict[str, tuple[str, ...]] = {}
        self._narrowed: dict[tuple[Language, ...], Vocabulary] = {}
        self._phrases: dict[str, Phrases] = {}
        self._entries: dict[tuple[str, ...], tuple[str, frozenset[Meaning]]] = {}
        self._said: dict[str, frozenset[Meaning]] = {}

    @staticmethod
    @cache
    def default() -> "Vocabulary":
        """The words that ship with the package, less those that depend on a schema's language."""
        shipped = dict(languages())
        return Vocabulary({}, [shipped.pop("english"), *shipped.values()])

    def extended(self, words: Mapping[str, Sequence[str]]) -> "Vocabulary":
        """With a user's words, by the name of their meaning. `plain` takes all others away."""
        if not words:
            return self
        entries = {meaning: list(phrases) for meaning, phrases in self._own.items()}
        for key, phrases in words.items():
            if key not in set(Meaning):
                hint = suggestion(key, map(str, Meaning))
                raise ConfigError(f"The vocabulary has no meaning {key}. {hint}")
            entries.setdefault(Meaning(key), []).extend(map(_as_entry, phrases))
        return Vocabulary(entries, self._known, self._spoken)

    def for_names(self, names: Iterable[str]) -> "Vocabulary":
        """Narrowed to English and the languages that a schema's names and comments are in."""
        if len(self._known) < 2:
            return self
        base, *others = self._known
        written = set[str]().union(*map(words, set(names)))
        used = {term for word in written for term in self._read(word) if len(term) > 3}
        shares = {language: len(used & language.words - base.words) for language in others}
        enough = max(_FEWEST_WORDS, _SMALLEST_SHARE * len(used), max(shares.values()) * 0.6)
        spoken = [language for language in others if shares[language] >= enough]
        spoken.sort(key=lambda language: -shares[language])
        key = tuple(spoken)
        if key not in self._narrowed:  # so that all who read one schema share what was looked up
            self._narrowed[key] = Vocabulary(self._own, [base, *spoken], spoken)
        return self._narrowed[key]

    def terms(self, name: str) -> tuple[str, ...]:
        """The name's words in the singular, spelled out, with run-together words taken apart."""
        if name not in self._terms:
            self._terms[name] = sum(map(self._read, words(name)), ())
        return self._terms[name]

    def phrases(self, name: str) -> Phrases:
        """The name's words and known phrases in order, each with its meanings, if any."""
        if name not in self._phrases:
            rest = self.terms(name)
            found = []
            while rest:
                size = min(self._longest_phrase.get(rest[0], 1), len(rest))
                while size > 1 and rest[:size] not in self._meanings:
                    size -= 1
                head, rest = rest[:size], rest[size:]
                if head not in self._entries:
                    self._entries[head] = " ".join(head), frozenset(self._meanings.get(head, ()))
                found.append(self._entries[head])
            self._phrases[name] = tuple(found)
        return self._phrases[name]

    def meanings(self, name: str) -> frozenset[Meaning]:
        """Every meaning of any word or phrase in the name."""
        if name not in self._said:
            self._said[name] = _NONE.union(*[meanings for _, meanings in self.phrases(name)])
        return self._said[name]

    def may_be_time(self, name: str) -> bool:
        """A quick test that every name with the meaning `time` passes, and few others."""
        return not self._time_words.isdisjoint(self.terms(name))

    def is_head_first(self, name: str) -> bool:
        """Whether the name's first word, and not its last, says what kind of thing it names."""
        return bool(self._spoken) and any(
            language.head_first and term in language.words and term not in self._known[0].words
            for language in self._spoken
            for term in self.terms(name)
        )

    def _read(self, word: str) -> tuple[str, ...]:
        if word not in self._readings:
            plain = fold(word)
            parts = self._split(plain) or self._compound(plain)
            self._readings[word] = parts or (self._skeletons.get(plain, singular(plain)),)
        return self._readings[word]

    def _listed(self, word: str) -> str | None:
        """The word as the lists spell it."""
        one = singular(word)
        if one in self._words:
            return one
        if word in self._abbreviations:
            return singular(self._abbreviations[word])
        forms = (language.uninflected(one) for language in self._known)
        return next(filter(None, forms), None)

    def _split(self, word: str, parts: int = 4) -> tuple[str, ...] | None:
        """The word as a run of at most `parts` known words, longest first."""
        if listed := self._listed(word):
            return (listed,)
        if parts == 1 or len(word) > _LONGEST_RUN:
            return None
        for cut in range(len(word) - 2, 1, -1):
            head, rest = word[:cut], word[cut:]
            if head not in self._words:
                head = self._abbreviations.get(head) or singular(head)
            if head not in self._words:
                continue
            fits = all(
                len(part) >= _SHORTEST_PART or part in _SHORT_PARTS for part in (word[:cut], rest)
            )
            if fits and (tail := self._split(rest, parts - 1)):
                return (head, *tail)
        return None

    def _compound(self, word: str) -> tuple[str, ...] | None:
        """A compound of which only one end is known."""
        if not any(language.compounds for language in self._spoken) or len(word) > _LONGEST_RUN:
            return None
        for size in range(len(word) - _SHORTEST_PART, _SHORTEST_COMPOUND_PART - 1, -1):
            if last := self._listed(word[-size:]):
                return (*self._read(word[:-size]), last)
            if word[:size] in self._words:
                return (word[:size], *self._read(word[size:]))
        return None

    @cached_property
    def _time_words(self) -> set[str]:
        return {phrase[-1] for phrase, said in self._meanings.items() if Meaning.TIME in said}

    @cached_property
    def _skeletons(self) -> dict[str, str]:
        """Words as legacy schemas shorten them, without vowels: "dlvrd"."""
        found: dict[str, str] = {}
        for word in sorted(self._words, key=lambda word: (len(word), word)):
            consonants = word[:1] + re.sub("[aeiou]", "", word[1:])
            for skeleton in (consonants, re.sub(r"(.)\1", r"\1", consonants)):
                # With a vowel left in it, a skeleton may be some other word.
                if len(skeleton) >= _SHORTEST_SKELETON + (word[:1] in "aeiou" or "y" in skeleton):
                    found.setdefault(skeleton, word)
        return found


def _as_entry(phrase: str) -> str:
    if not words(phrase):
        raise ConfigError(f'The vocabulary entry "{phrase}" holds no word. Remove it.')
    return "_".join(words(phrase))
