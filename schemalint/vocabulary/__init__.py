"""What the words in a table's or a column's name suggest. The words themselves are data."""

from schemalint.vocabulary.meaning import Meaning
from schemalint.vocabulary.names import singular, words
from schemalint.vocabulary.vocabulary import Vocabulary

__all__ = ["Meaning", "Vocabulary", "singular", "words"]
