"""One language's word lists, read from its file."""

import tomllib
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from schemalint.vocabulary.meaning import Meaning
from schemalint.vocabulary.names import singular

Entries = dict[tuple[str, ...], set[Meaning]]

_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})


def fold(text: str) -> str:
    """Text in lower case and without accents."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def index(lists: Mapping[str, Iterable[str]]) -> Entries:
    """Each phrase's meanings. An umlaut may be written with an e or without its dots."""
    entries: Entries = {}
    for key, phrases in lists.items():
        meaning = Meaning(key)
        for phrase in phrases:
            spellings = [phrase] if phrase.isascii() else [phrase, phrase.translate(_UMLAUTS)]
            for spelling in spellings:
                parts = tuple(map(singular, fold(spelling).split("_")))
                entries.setdefault(parts, set()).add(meaning)
    return entries


@dataclass(frozen=True, eq=False)
class Language:
    entries: Entries
    local: Entries  # words that mean something else in another language
    words: frozenset[str]
    abbreviations: Mapping[str, str]
    endings: Mapping[str, str]  # an inflected ending -> the ending that the lists use
    head_first: bool  # "fecha_entrega" starts with what "delivery_date" ends with
    compounds: bool  # nouns are written as one word, so a known part of one counts

    def uninflected(self, word: str) -> str | None:
        """The listed word that this one is a form of."""
        for ending, plain in self.endings.items():
            if word.endswith(ending):
                base = word.removesuffix(ending) + plain
                if len(base) > 4 and base in self.words:
                    return base
        return None


@cache
def languages() -> dict[str, Language]:
    files = sorted(Path(__file__).parent.glob("*.toml"))
    return {file.stem: _read(file) for file in files}


def _read(file: Path) -> Language:
    data = tomllib.loads(file.read_text("utf-8"))
    grammar, local = data.pop("grammar", {}), data.pop("local", {})
    abbreviations = data.pop("abbreviations", {})
    entries = index({key: text.split() for key, text in data.items()})
    return Language(
        entries=entries,
        local=index({key: text.split() for key, text in local.items()}),
        words=frozenset(phrase[0] for phrase in entries if len(phrase) == 1),
        abbreviations={s: word for word, text in abbreviations.items() for s in text.split()},
        endings=grammar.get("endings", {}),
        head_first=grammar.get("head_first", False),
        compounds=grammar.get("compounds", False),
    )
