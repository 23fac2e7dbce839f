import random

import numpy as np
import pytest

from tests.text.helpers import kept_words, threads_of
from threadtopics.text.boilerplate import Passages
from threadtopics.text.near_copies import common_pairs, template_fingerprints

WORDS = [start + end for start in ("bread", "cycle", "chess", "plant") for end in "abcdefghij"]
NAMES = ["Ada", "Bruno", "Chen", "Dara", "Emil", "Farid", "Greta", "Hugo"]


def posts(template, n=24):
    """Texts from the template, and the words of their own."""
    rng = random.Random(0)
    own = [" ".join(rng.sample(WORDS, 4)) for _ in range(n)]
    texts = [template.format(own=each, n=i, name=NAMES[i % 8]) for i, each in enumerate(own)]
    return texts, own


@pytest.mark.parametrize(
    "template",
    [
        "**Fehlerbeschreibung**\n{own}\n**Erwartetes Verhalten**\nVersion: {n}",
        "{own}\n\nEnviado desde mi teléfono",
        "{own}. This message is confidential and meant only for the named recipient, so delete it.",
        "Am 3.4.2021 um 12:{n:02} schrieb {name} Berger:\n{own}",
        "{own}\n```\nselect {name} from orders where total > {n}\n```",
        "{own}\njava.io.IOException: {name} broke\n\tat org.{name}.Main.run(Main.java:{n})",
        "{own}\n2021-04-03 12:00:{n:02} worker {name} lost its lease",
        "{own}\n\n    total_{name} = price({n}) + shipping\n",
    ],
)
def test_only_a_message_s_own_words_count(template):
    texts, own = posts(template)
    assert kept_words(texts) == own


def test_words_that_open_many_posts_are_set_aside():
    texts, own = posts("Originally Posted by {name}. {own}", 16)
    assert [words.split(" ", 1)[1] for words in kept_words(texts)] == own


@pytest.mark.parametrize("template", ["sydney siege gunman {own}", "{own} sydney siege gunman"])
def test_a_subject_that_opens_or_closes_many_posts_stays(template):
    texts, _ = posts(template)
    assert kept_words(texts) == texts


def test_boilerplate_can_be_kept():
    texts, _ = posts("{own}\nEnviado desde mi teléfono")
    assert "teléfono" in kept_words(texts, keep_boilerplate=True)[0]


def test_a_passage_of_one_thread_or_a_whole_message_stays():
    texts, _ = posts("{own}\nPosted with Forumapp")
    assert "forumapp" in kept_words(texts, [-1] + [0] * 23)[5]
    headline = " ".join(WORDS[:10])
    assert kept_words([headline] * 9) == [headline] * 9


def test_a_first_post_that_is_only_code_keeps_some_of_it():
    assert kept_words(["```\nimport pandas\n```"]) == ["import pandas"]


@pytest.mark.parametrize("seed", range(5))
def test_just_the_runs_of_an_ancestor_are_copied(seed):
    rng = random.Random(seed)
    runs = [" ".join(WORDS[first : first + 8]) for first in range(0, 40, 8)]
    parents, path = [], []
    for message in range(60):
        del path[rng.randint(max(len(path) - 3, 0), len(path)) :]
        parents.append(path[-1] if path else -1)
        path.append(message)
    texts = rng.choices(runs, k=60)

    def above(message):
        return [] if parents[message] < 0 else [texts[parents[message]], *above(parents[message])]

    threads = threads_of(texts, parents)
    copied = Passages(threads.text, ~threads.text.given).copied(threads.depth)
    expected = [8 * (text in above(message)) for message, text in enumerate(texts)]
    assert threads.text.sum_by_message(copied).tolist() == expected


def test_messages_from_one_template_share_a_fingerprint():
    bot, _ = posts("Goal scored by {name} in minute {n}, match report online", 40)
    text = threads_of(bot + posts("{own} {name}")[0]).text
    kept = text.spellings.str.contains("[a-z]{3}").to_numpy()[text.ids]
    prints = template_fingerprints(text, kept, common_pairs(text, kept))
    assert np.unique(prints[:40]).size == 1 and prints[0] and not prints[40:].any()
