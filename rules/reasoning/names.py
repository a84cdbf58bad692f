"""What one name says about the value it holds."""

import re
from collections.abc import Iterable
from functools import cache, cached_property

from schemalint.vocabulary import Meaning, Vocabulary

_ENDINGS = (
    *("acion", "acao", "amento", "ado", "ada", "ido", "ung"),
    *("ation", "ment", "ing", "ion", "ed", "al", "ie", "e", "y"),  # "movies" reads as "movy"
)
_SHORTEST_STEM = 3
_CLAUSE = 5  # the words after "once" or "at the time" that say which moment is meant
_REMARK = re.compile(r"\b(todo|fixme|needs? to|should|must)\b", re.IGNORECASE)
_OCCASIONS = (Meaning.SEQUENCE, Meaning.EVENT, Meaning.OUTCOME, Meaning.PERIOD, Meaning.JOURNAL)


@cache
def stem(word: str) -> str:
    """What "cancel", "cancelled" and "cancellation" have in common."""
    for ending in _ENDINGS:
        if word.endswith(ending) and len(word) - len(ending) >= _SHORTEST_STEM:
            word = word.removesuffix(ending)
            break
    return word[:-1] if len(word) > _SHORTEST_STEM and word[-1] == word[-2] else word


def is_past_tense(word: str) -> bool:
    return word.endswith("ed") and not word.endswith("eed") and word != "ed"


class Name:
    """A table's or a column's name, read through a vocabulary."""

    def __init__(self, text: str, vocabulary: Vocabulary) -> None:
        self.text = text
        self.phrases = vocabulary.phrases(text)
        self.meanings = vocabulary.meanings(text)
        # The word that says what kind of thing is named: the last in English, the first in French.
        self.head = self.phrases[:1] if vocabulary.is_head_first(text) else self.phrases[-1:]

    def has(self, *meanings: Meaning) -> bool:
        return not self.meanings.isdisjoint(meanings)

    def ends_with(self, *meanings: Meaning) -> bool:
        """Whether the head word has such a meaning."""
        return any(not found.isdisjoint(meanings) for _, found in self.head)

    def saying(self, *meanings: Meaning, but_not: Iterable[Meaning] = ()) -> list[str]:
        """The words that have one of the meanings."""
        return [
            word
            for word, found in self.phrases
            if not found.isdisjoint(meanings) and found.isdisjoint(but_not)
        ]

    def stems(self, *without: Meaning) -> frozenset[str]:
        """The stems of the words, leaving out fillers and those with one of the meanings."""
        dropped = {Meaning.FILLER, *without}
        return frozenset(stem(word) for word, found in self.phrases if found.isdisjoint(dropped))

    @cached_property
    def timing(self) -> Meaning | None:
        """Read as a comment: FROZEN or LATER, if it says when the value is written."""
        found = None
        for position, (_, meanings) in enumerate(self.phrases):
            following = self.phrases[position + 1 : position + 1 + _CLAUSE]
            then = frozenset[Meaning]().union(*(found for _, found in following))
            is_outcome = Meaning.OUTCOME in then and not self.is_settled
            if Meaning.FROZEN in meanings and not is_outcome:
                return Meaning.FROZEN
            if Meaning.SEQUENCE in meanings and Meaning.CREATION in then and not is_outcome:
                continue  # "set when the order is placed"
            # "after delivery" says when; "after tax" does not.
            is_later = Meaning.SEQUENCE in meanings and is_outcome
            # So does "charged once the goods are in", which "given when booking" does not.
            if meanings == {Meaning.SEQUENCE} and following and not self.is_settled:
                is_later |= any(is_past_tense(word) for word, _ in self.phrases[:position])
            # "needs to be updated" is a job for a developer, unless it goes on to say when.
            is_chore = Meaning.UPDATE in meanings and then.isdisjoint(_OCCASIONS)
            if is_chore and self.is_remark:
                continue
            if is_later or Meaning.LATER in meanings:
                found = Meaning.LATER
        return found

    @cached_property
    def is_settled(self) -> bool:
        """Whether it names something fixed in advance: a plan, or a figure from before."""
        if self.has(Meaning.PRIOR):
            return True
        # cancellation_policy is a plan, but policy_cancelled tells what became of one.
        happened = any(word.endswith("ed") for word in self.saying(Meaning.OUTCOME))
        plans = self.saying(Meaning.PLAN, but_not=[Meaning.TERMS] if happened else [])
        return bool(plans) and not self.has(Meaning.ACTUAL)

    @property
    def is_remark(self) -> bool:
        """Read as a comment: whether it tells developers what to do."""
        return bool(_REMARK.search(self.text))

    @property
    def is_opaque(self) -> bool:
        """Whether it is a code, whose known words say at most what type of value it holds."""
        mute = {Meaning.TIME, Meaning.FORM, Meaning.IDENTIFIER, Meaning.FILLER, Meaning.PLAIN}
        return self.meanings <= mute or all(len(word) < 3 for word, _ in self.phrases)
