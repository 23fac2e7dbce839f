"""Walks over an array of parents in any order, without recursion. A root's parent is -1."""

import numpy as np

from threadtopics.compiled import kernel
from threadtopics.errors import InputError


def cut_loops(parent: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Make the lowest node of every loop a root. Gives the new parents and each node's root."""
    parent = _checked(parent).copy()
    root = np.full(parent.size, -1, np.int32)
    _cut_loops(parent, root, np.empty(parent.size, np.int32))
    return parent, root


def skip_nodes(parent: np.ndarray, skipped: np.ndarray) -> np.ndarray:
    """Each node's nearest ancestor that is not skipped, or -1. The parents hold no loop."""
    parent = _checked(parent).copy()
    # Every pass doubles the distance that a pointer has jumped.
    jumping = np.flatnonzero((parent >= 0) & skipped[parent])
    while jumping.size:
        parent[jumping] = parent[parent[jumping]]
        jumping = jumping[(parent[jumping] >= 0) & skipped[parent[jumping]]]
    return parent


def kept_parents(parent: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """The parents of the kept nodes, numbered among them. A kept node's parent is kept."""
    return np.where(parent < 0, -1, (np.cumsum(kept) - 1)[parent])[kept]


def depth_first(parent: np.ndarray, roots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The nodes under `roots`, parents first and siblings lowest first, and their depths."""
    parent = _checked(parent)
    roots = np.require(roots, np.int32, ["C", "W"])
    if (parent[roots] != -1).any() or (roots.size and np.bincount(roots).max() > 1):
        raise InputError("A walk starts at distinct roots.")
    first_child, next_sibling, order, depth = (np.full(parent.size, -1, np.int32) for _ in range(4))
    reached = _depth_first(parent, roots, first_child, next_sibling, order, depth)
    return order[:reached], depth[:reached]


def _checked(parent: np.ndarray) -> np.ndarray:
    stray = (parent < -1) | (parent >= parent.size)
    if stray.any():
        raise InputError(f"The parent of message {stray.argmax()} is not a message.")
    return np.require(parent, np.int32, ["C", "W"])


@kernel
def _cut_loops(parent: np.ndarray, root: np.ndarray, path: np.ndarray) -> None:
    unseen, on_path = -1, -2
    for start in range(parent.size):
        node, steps = np.int64(start), 0
        while root[node] == unseen:
            root[node] = on_path
            path[steps] = node
            steps += 1
            if parent[node] >= 0:
                node = parent[node]
        found = root[node]
        if found == on_path:  # The walk ended at a new root, or went round a loop.
            found, member = node, parent[node]
            while member >= 0 and member != node:
                if member < found:
                    found = member
                member = parent[member]
            parent[found] = -1
        for step in range(steps):
            root[path[step]] = found


@kernel
def _depth_first(
    parent: np.ndarray,
    roots: np.ndarray,
    first_child: np.ndarray,
    next_sibling: np.ndarray,
    order: np.ndarray,
    depth: np.ndarray,
) -> int:
    for child in range(parent.size - 1, -1, -1):
        if parent[child] >= 0:
            next_sibling[child] = first_child[parent[child]]
            first_child[parent[child]] = child
    reached = 0
    for tree in range(roots.size):
        node, level = roots[tree], 0
        while node >= 0:
            order[reached] = node
            depth[reached] = level
            reached += 1
            if first_child[node] >= 0:
                node = first_child[node]
                level += 1
            else:
                while level > 0 and next_sibling[node] < 0:
                    node = parent[node]
                    level -= 1
                node = next_sibling[node]
    return reached
