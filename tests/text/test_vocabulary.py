import numpy as np
import polars as pl
import pytest

from tests.text.helpers import built
from threadtopics.corpus.corpus import Corpus, join_corpora
from threadtopics.errors import InputError, SettingError
from threadtopics.text.phrases import find_phrases
from threadtopics.text.words import split_words

ENGLISH = "The war was long and a man would die for it, but we were not there with them"
GERMAN = "Der Krieg war lang und wir sind nicht mit dem Zug in die Stadt gekommen, aber er ist da"


def test_stop_words_follow_the_language():
    vocabulary, choices = built(ENGLISH)
    assert (choices["stop_languages"], vocabulary.words) == (["en"], ["die", "long", "man", "war"])
    vocabulary, choices = built(GERMAN)
    assert choices["stop_languages"] == ["de"]
    assert vocabulary.words == ["gekommen", "krieg", "lang", "stadt", "zug"]


def test_a_mixed_corpus_gets_both_lists():
    vocabulary, choices = built(ENGLISH, ENGLISH, GERMAN)
    assert choices["stop_languages"] == ["en", "de"]
    assert vocabulary.counts[vocabulary.ids["war"]] == 2 and "und" not in vocabulary.words


def test_one_foreign_quote_does_not_cost_a_corpus_its_subject():
    assert "war" in built(*[ENGLISH] * 40, GERMAN)[0].words


def test_users_add_stop_words_in_any_case_or_switch_the_lists_off():
    assert built(ENGLISH, stop_words=("WAR", "long-term"))[0].words == ["die", "man"]
    assert "the" in built(ENGLISH, stop_languages=())[0].words
    with pytest.raises(SettingError, match="no stop words for 'xx'"):
        built(ENGLISH, stop_languages=("xx",))


def test_words_are_ordered_by_count_then_spelling_and_capped():
    assert built("rye oat rye bran 42 x", max_words=2)[0].words == ["rye", "bran"]


def test_the_rare_word_cut_rises_with_the_corpus():
    assert "once" in built("loaf " * 500 + "once", stop_languages=())[0].words
    assert built("loaf " * 1500 + "once twice twice", stop_languages=())[0].words == [
        "loaf",
        "twice",
    ]


def test_hashtags_that_are_labels_are_not_words():
    assert built("#bread loaf", hashtag_labels=True)[0].words == ["loaf"]


@pytest.mark.parametrize(
    ("text", "settings", "remedy"),
    [("12 34", {}, "`text`"), ("loaf", {"min_count": 2}, "`min_count`")],
)
def test_no_words_is_refused_with_the_remedy(text, settings, remedy):
    with pytest.raises(InputError, match=remedy):
        built(text, **settings)


def test_phrases_may_hold_stop_words_but_no_punctuation():
    texts = [f"{ENGLISH}. New York, game of thrones"] * 5
    vocabulary, _ = built(*texts)
    text = split_words(pl.Series(texts))
    phrases = {each.text for each in find_phrases(text, ~text.given, vocabulary)}
    assert {"new york", "game of thrones"} <= phrases
    assert not any("york game" in phrase for phrase in phrases)


def corpus(**changes):
    arrays = {
        "thread_starts": [0, 2, 3],
        "parent": [-1, 0, -1],
        "offsets": [0, 1, 1, 3],
        "word_ids": [0, 1, 1],
        "leader": [1, 0.5, 1],
        "copies": [1, 1, 1],
    }
    return Corpus(**(arrays | changes), n_words=2)


@pytest.mark.parametrize(
    "changes",
    [
        {"parent": [-1, 1, -1]},
        {"parent": [-1, 0, 1]},
        {"thread_starts": [0, 2, 2, 3]},
        {"offsets": [0, 2, 1, 3]},
        {"word_ids": [0, 1, 2]},
        {"leader": [1, np.nan, 1]},
        {"copies": [1, 1]},
    ],
)
def test_a_corpus_refuses_arrays_that_would_mislead_a_kernel(changes):
    with pytest.raises(InputError):
        corpus(**changes)


def test_pieces_join_into_the_corpus_they_came_from():
    pieces = list(corpus().batches(1))
    assert len(pieces) == 2
    for name, array in join_corpora(pieces).arrays().items():
        assert array.tolist() == corpus().arrays()[name].tolist()


def test_of_very_many_spellings_only_the_commonest_are_weighed(monkeypatch):
    texts = ["loaf loaf loaf oven oven rye rye salt salt yeast yeast loaves"]
    assert built(*texts, max_words=1)[0].forms == {"loaves": 0}
    monkeypatch.setattr("threadtopics.text.vocabulary._MOST_SPELLINGS", 1)
    vocabulary = built(*texts, max_words=1)[0]
    assert (vocabulary.words, vocabulary.forms) == (["loaf"], {})
