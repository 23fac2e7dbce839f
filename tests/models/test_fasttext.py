import numpy as np
import pytest

from tests.models.planted import planted_corpus
from tests.reference import fasttext as reference
from threadtopics.models import fasttext
from threadtopics.row_maths import to_unit_rows

WORDS = ["bake", "baker", "bakery", "gear", "微博"]


def parts_of(network):
    return np.split(network.parts, network.part_starts[1:-1])


def test_words_share_the_rows_of_their_common_subwords():
    bake, baker, bakery, gear, _ = map(
        set, parts_of(fasttext.new_network(WORDS, np.random.default_rng(0)))
    )
    assert (len(bake & baker), len(baker & bakery), gear) == (1, 2, {3})


@pytest.mark.parametrize("recipe", [fasttext.Recipe(), fasttext._QUICK])
def test_the_kernel_matches_its_slow_twin(recipe):
    random = np.random.default_rng(0)
    network = fasttext.new_network(WORDS, random)
    network.inputs[:] *= 50
    tokens, negatives = random.integers(5, size=(2, 60), dtype=np.int32)
    data = tokens, np.arange(60, dtype=np.int32) // 17, random.integers(1, 6, 60), negatives
    inputs, outputs = network.inputs.astype(float), network.outputs.astype(float)
    reference.learn(parts_of(network), inputs, outputs, *data, recipe, 0.05)
    fasttext.learn(network, *data, recipe, 0.05)
    assert network.inputs == pytest.approx(inputs, abs=1e-4)
    assert network.outputs == pytest.approx(outputs, abs=1e-4)


def test_words_of_one_planted_topic_end_up_together():
    corpus, _ = planted_corpus()
    words = [chr(0x4E00 + word) for word in range(corpus.n_words + 1)]
    vectors = to_unit_rows(fasttext.train_fasttext(corpus.batches(300), words)[0])
    cosines, same = vectors[:100] @ vectors[:100].T, np.kron(np.eye(4), np.ones((25, 25))) > 0
    assert cosines[same].min() > 0.5 > cosines[~same].max()
    assert not vectors[-1].any()
