import numpy as np
import polars as pl
from sklearn.metrics import cohen_kappa_score

from benchmarks.role_training import ROLE_PLACES, LabelledThreads, train_classifier
from threadtopics.discourse.roles.classifier import (
    ROLE_OF_ACT,
    SHIPPED_WEIGHTS,
    likeliest_roles,
    load_classifier,
    role_names,
)
from threadtopics.discourse.roles.context import Trees
from threadtopics.discourse.roles.cues import N_BUCKETS, read_cues

TALK = {
    "How do I stop my bread from sticking to the tin?": "asks",
    "I use a little butter and dust the tin with flour. It works well for most loaves.": "tells",
    "Yes, exactly. I agree, that is true.": "agrees",
    "No, you're wrong. That's not how it works and you know it.": "disputes",
    "lol :D": "banters",
}
TALK_PARENTS = [-1, 0, 1, 1, 3]


def chances_of(texts, parent, thread=None, language=None):
    trees = Trees(np.array(parent), np.array(thread or [0] * len(texts)))
    language = pl.Series(language or ["en"] * len(texts), dtype=pl.String)
    return load_classifier().chances(pl.Series(texts), language, trees)


def test_plain_cases_get_their_roles():
    chances = chances_of(list(TALK), TALK_PARENTS)
    assert role_names(likeliest_roles(chances)).to_list() == list(TALK.values())
    assert np.allclose(chances.sum(axis=1), 1, atol=0.01)


def test_a_thread_gets_the_same_chances_wherever_it_stands():
    alone = chances_of(list(TALK), TALK_PARENTS)
    for n in range(1, 20):
        parent = [*range(-1, n - 1), *(each if each < 0 else each + n for each in TALK_PARENTS)]
        after = chances_of(["No! Why?"] * n + list(TALK), parent, [0] * n + [1] * len(TALK))
        assert (after[n:] == alone).all()


def test_a_reply_to_a_question_is_likelier_to_tell():
    parents = ["Which tin is the best one to buy?", "You are wrong, that is not true at all."]
    tells = [chances_of(["Tins", text, "The steel one."], [-1, 0, 1])[2, 1] for text in parents]
    assert tells[0] > tells[1] + 0.2


def test_there_is_no_role_without_text_or_in_an_unchecked_language():
    texts, language = ["Why?", "Warum?", "Hm?", ""], ["en", "de", None, "en"]
    roles = role_names(likeliest_roles(chances_of(texts, [-1, 0, 0, 0], language=language)))
    assert roles.to_list() == ["asks", None, None, None]


def test_the_shipped_weights_are_small_and_hold_no_words():
    assert SHIPPED_WEIGHTS.stat().st_size < 300_000
    with np.load(SHIPPED_WEIGHTS) as arrays:
        assert [name for name in arrays if arrays[name].dtype.kind not in "if"] == ["reliability"]


def test_training_learns_shared_wording_and_drops_that_of_one_community():
    random, size = np.random.default_rng(0), 960
    act, community = random.integers(len(ROLE_OF_ACT), size=size), np.arange(size) // 120
    acts = list(ROLE_OF_ACT)
    texts = [f"{acts[a]} {'mildred' * int(c == 0)}" for a, c in zip(act, community, strict=True)]
    cues = read_cues(pl.Series([*texts, "mildred"]), np.arange(N_BUCKETS))
    name = cues.wording[[size]].indices
    cues = read_cues(pl.Series(texts), np.arange(N_BUCKETS))
    trees = Trees(np.where(np.arange(size) % 4, np.arange(size) - 1, -1), np.arange(size) // 4)
    threads = LabelledThreads(cues, trees, act, community, np.zeros(size, bool))

    unseen = community == 7
    classifier = train_classifier(threads.without(unseen))
    roles = likeliest_roles(classifier.chances_from(threads.cues_for(classifier), trees))
    assert cohen_kappa_score(ROLE_PLACES[act][unseen], roles[unseen]) > 0.95
    assert not np.isin(name, classifier.buckets).any()
