import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from threadtopics.corpus.corpus import Corpus
from threadtopics.corpus.selecting import chosen_messages


@given(st.lists(st.tuples(st.integers(0, 99), st.booleans()), min_size=1, max_size=30))
def test_a_chosen_message_answers_its_nearest_chosen_ancestor(draws):
    size = len(draws)
    parent = np.array([draw % (n + 1) - 1 for n, (draw, _) in enumerate(draws)])
    chosen = np.array([is_chosen for _, is_chosen in draws])
    chosen[-1] = True
    each = np.arange(size)
    arrays = ([0, size], parent, np.arange(size + 1), each, np.ones(size), np.ones(size))
    kept = chosen_messages(Corpus(*arrays, size, {"own": each}), chosen)

    def ancestor(message):
        above = parent[message]
        return above if above < 0 or chosen[above] else ancestor(above)

    assert kept.word_ids.tolist() == kept.further["own"].tolist() == each[chosen].tolist()
    found = np.where(kept.parent < 0, -1, kept.word_ids[kept.parent])
    assert found.tolist() == [ancestor(message) for message in each[chosen]]
