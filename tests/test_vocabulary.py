import pytest

from schemalint.errors import ConfigError
from schemalint.vocabulary import Meaning, Vocabulary, singular, words


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("created_at", "created at"),
        ("CreatedAt", "created at"),
        ("CREATED-AT", "created at"),
        ("HTTPStatus", "http status"),
        ("userIDs", "user ids"),
        ("AsOf", "as of"),
        ("Tool wear [min]", "tool wear min"),
        ("address2Größe", "address 2 größe"),
        ("__", ""),
    ],
)
def test_words(name, expected):
    assert words(name) == tuple(expected.split())


def test_singular():
    plurals = ["orders", "replies", "statuses", "boxes", "status", "address", "diagnosis"]
    expected = ["order", "reply", "status", "box", "status", "address", "diagnosis"]
    assert [singular(word) for word in plurals] == expected


@pytest.mark.parametrize(
    ("name", "meaning"),
    [
        ("CREATEDAT", Meaning.CREATION),
        ("dischtime", Meaning.OUTCOME),
        ("isdeleted", Meaning.OUTCOME),
        ("Refunds", Meaning.EVENT),
        ("dueDate", Meaning.PLAN),
        ("sales_last_year", Meaning.PRIOR),
        ("date_of_birth", Meaning.BIOGRAPHY),
    ],
)
def test_meanings(name, meaning):
    assert meaning in Vocabulary.default().meanings(name)


@pytest.mark.parametrize("name", ["endpoint_url", "editor", "discount", "summer", "shipyard"])
def test_a_word_inside_another_means_nothing(name):
    assert Vocabulary.default().meanings(name) <= {Meaning.PLAIN}


def test_a_phrase_hides_its_words():
    vocabulary = Vocabulary({Meaning.EXTREME: ["last"], Meaning.PRIOR: ["last_year"]})
    assert vocabulary.meanings("last_years_total") == {Meaning.PRIOR}
    assert vocabulary.meanings("last_total") == {Meaning.EXTREME}


@pytest.mark.parametrize(
    "name", ["DLVRD_DT", "Kündigungsdatum", "kuendigungsgrund", "entregadas", "livrée", "devolução"]
)
def test_outcomes_in_other_spellings_and_languages(name):
    assert Meaning.OUTCOME in Vocabulary.default().meanings(name)


def test_a_false_friend_follows_the_language_of_the_schema():
    spanish = Vocabulary.default().for_names(["fecha_pedido", "cliente", "importe", "ciudad"])
    english = Vocabulary.default().for_names(["order_date", "customer", "amount", "mora"])
    assert spanish.meanings("actual") == {Meaning.CURRENT}
    assert Meaning.OUTCOME in english.meanings("actual")
    assert not english.meanings("mora")


def test_users_add_words_and_take_meanings_away():
    vocabulary = Vocabulary.default().extended({"outcome": ["Wrapped Up"], "plain": ["final"]})
    assert vocabulary.for_names([]).meanings("wrappedUp") == {Meaning.OUTCOME}
    assert vocabulary.meanings("final") == {Meaning.PLAIN}
    assert Meaning.OUTCOME not in Vocabulary.default().meanings("wrappedUp")
    with pytest.raises(ConfigError, match="Did you mean outcome"):
        Vocabulary.default().extended({"outcomes": ["x"]})
