"""Topics grouped into broader themes, and laid out on a map. Both start from their similarity."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from threadtopics.analysis.top_words import name_from
from threadtopics.store.stored_run import StoredRun

_MAP_STEPS = 60


@dataclass(frozen=True)
class Node:
    """A topic, or a theme that joins two nodes."""

    name: str
    # Topic ids, in an order in which no branches cross.
    topics: tuple[int, ...]
    messages: int
    # The mean similarity between the two branches' topics; 1 for a topic.
    similarity: float = 1.0
    # Places in the list of nodes, the larger branch first; none for a topic.
    children: tuple[int, ...] = ()


def topic_tree(run: StoredRun, similarity: np.ndarray) -> list[Node]:
    """The K topics as in `run.topic_ids`, then K - 1 themes, closest first, the root last."""
    nodes: list[Node] = []
    scores: list[Counter[str]] = []
    rows = run.topics.select("topic", "name", "messages", "words").rows()
    for topic, name, messages, words in rows:
        nodes.append(Node(name, (topic,), messages))
        # A theme is named by words that rank high, in large topics, and in several of them.
        weight = 1000 * (messages + 1) ** 0.5
        scores.append(Counter({word: int(weight / (rank + 2)) for rank, word in enumerate(words)}))
    for *branches, closeness in average_linkage(similarity):
        large, small = sorted(map(int, branches), key=lambda node: (-nodes[node].messages, node))
        scores.append(Counter(dict((scores[large] + scores[small]).most_common(60))))
        nodes.append(
            Node(
                name_from(list(scores[-1])),
                nodes[large].topics + nodes[small].topics,
                nodes[large].messages + nodes[small].messages,
                closeness,
                (large, small),
            )
        )
    return nodes


def broad_themes(nodes: list[Node], n_themes: int | None = None) -> list[Node]:
    """The tree cut into themes, largest first: by default about twice the square root of K."""
    n_topics = len(nodes[-1].topics)
    n_themes = min(n_themes or round(min(2 * n_topics**0.5, (n_topics + 1) / 2)), n_topics)
    kept = nodes[: len(nodes) - n_themes + 1]
    joined = {child for node in kept for child in node.children}
    themes = [node for place, node in enumerate(kept) if place not in joined]
    return sorted(themes, key=lambda node: -node.messages)


def average_linkage(similarity: np.ndarray) -> list[tuple[int, int, float]]:
    """The joins (node, node, mean similarity), closest first. Join i makes node K + i."""
    size = len(similarity)
    between = np.array(similarity, np.float64)
    np.fill_diagonal(between, -np.inf)
    node, members, nearest = np.arange(size), np.ones(size), between.argmax(axis=1)
    joins = []
    for step in range(size - 1):
        kept = int(between[np.arange(size), nearest].argmax())
        gone = int(nearest[kept])
        joins.append((int(node[kept]), int(node[gone]), float(between[kept, gone])))
        pair = [kept, gone]
        between[kept] = between[:, kept] = np.average(between[pair], 0, members[pair])
        between[gone] = between[:, gone] = -np.inf
        node[kept], members[kept], members[gone] = size + step, members[pair].sum(), 0
        # A mean is never above both its parts, so every other row keeps its nearest.
        stale = np.flatnonzero(np.isin(nearest, pair) & (members > 0))
        nearest[stale] = between[stale].argmax(axis=1)
    return joins


def map_positions(similarity: np.ndarray) -> np.ndarray:
    """Topics by (x, y) in the unit square, each near its most similar. The axes mean nothing."""
    size = len(similarity)
    if size < 2:
        return np.full((size, 2), 0.5)
    # Most topics are almost equally far apart, so ranks are drawn and not similarities: on an
    # evenly filled plane, the nth neighbour is at a distance of about the root of n.
    ranks = np.argsort(-(similarity + 2 * np.eye(size)), kind="stable").argsort()
    wanted = np.sqrt((ranks + ranks.T) / 2)
    points = _classical_scaling(wanted)
    # Stress majorisation, which cares most for near pairs. Points are complex numbers.
    pull = 1 / (wanted + np.diag(np.full(size, np.inf))) ** 2
    pull /= pull.sum(axis=1, keepdims=True)
    push = pull * wanted
    for _ in range(_MAP_STEPS):
        apart = points[:, None] - points
        target = (pull * points + push / (np.abs(apart) + 1e-9) * apart).sum(axis=1)
        points = 0.2 * points + 0.8 * target
    positions = np.column_stack([points.real, points.imag])
    positions -= (positions.min(axis=0) + positions.max(axis=0)) / 2
    return (positions / np.ptp(positions, axis=0).max() + 0.5).round(4)


def _classical_scaling(distance: np.ndarray) -> np.ndarray:
    squares = distance**2
    centred = squares - squares.mean(axis=0) - squares.mean(axis=1, keepdims=True) + squares.mean()
    spread, axes = np.linalg.eigh(-centred / 2)
    axes = axes[:, -2:] * np.sqrt(np.maximum(spread[-2:], 0))
    axes *= np.where(axes[0] < 0, -1, 1)
    # The nudge parts topics that would start at one point.
    return axes[:, 1] + 1j * axes[:, 0] + 1e-3 * np.exp(2.4j * np.arange(len(distance)))
