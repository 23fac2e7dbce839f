import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.reference import forest as slow
from threadtopics.errors import InputError
from threadtopics.threads.keys import stable_hash
from threadtopics.threads.trees import cut_loops, depth_first, skip_nodes

any_parents = st.integers(1, 25).flatmap(
    lambda size: st.lists(st.integers(-1, size - 1), min_size=size, max_size=size)
)


@given(any_parents)
def test_loops_are_cut_at_their_lowest_node(parent):
    cut, root = cut_loops(np.array(parent))
    assert (cut.tolist(), root.tolist()) == slow.cut_loops(parent)


@given(any_parents, st.randoms(use_true_random=False))
def test_walks_match_their_slow_twins(parent, random):
    parent, _ = slow.cut_loops(parent)
    skipped = [random.random() < 0.5 for _ in parent]
    kept = skip_nodes(np.array(parent), np.array(skipped))
    assert kept.tolist() == slow.skip_nodes(parent, skipped)

    roots = [node for node, above in enumerate(parent) if above < 0 and not skipped[node]]
    random.shuffle(roots)
    order, depth = depth_first(np.array(parent), np.array(roots, int))
    assert (order.tolist(), depth.tolist()) == slow.depth_first(parent, roots)


@given(st.lists(st.none() | st.text(max_size=12), min_size=1))
def test_the_hash_matches_its_slow_twin(texts):
    expected = [0 if text is None else slow.stable_hash(text) for text in texts]
    assert stable_hash(pl.Series(texts, dtype=pl.String)).tolist() == expected


@pytest.mark.parametrize("parent", [[-1, 2], [-2, 0]])
def test_a_parent_out_of_range_never_reaches_a_kernel(parent):
    with pytest.raises(InputError, match="is not a message"):
        cut_loops(np.array(parent))


@pytest.mark.parametrize("roots", [[1], [0, 0]])
def test_a_walk_needs_distinct_roots(roots):
    with pytest.raises(InputError, match="distinct roots"):
        depth_first(np.array([-1, 0]), np.array(roots))
