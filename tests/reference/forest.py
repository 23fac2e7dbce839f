"""Slow twins of the tree walks."""


def ancestors(parent, node):
    """The node and all above it, stopping before any repeat."""
    path = []
    while node >= 0 and node not in path:
        path.append(node)
        node = parent[node]
    return path


def cut_loops(parent):
    cut = list(parent)
    for node in range(len(parent)):
        path = ancestors(parent, node)
        if parent[path[-1]] == node and node == min(path):
            cut[node] = -1
    return cut, [ancestors(cut, node)[-1] for node in range(len(cut))]


def skip_nodes(parent, skipped):
    return [
        next((above for above in ancestors(parent, node)[1:] if not skipped[above]), -1)
        for node in range(len(parent))
    ]


def depth_first(parent, roots):
    """Sorting by the path from the root is a depth-first walk."""
    paths = [ancestors(parent, node)[::-1] for node in range(len(parent))]
    walked = sorted((roots.index(path[0]), path) for path in paths if path[0] in roots)
    return [path[-1] for _, path in walked], [len(path) - 1 for _, path in walked]


def stable_hash(text):
    mask = 2**64 - 1
    state = 0x9E3779B97F4A7C15
    for byte in text.encode():
        state = (state ^ byte) * 0xBF58476D1CE4E5B9 & mask
        state ^= state >> 29
    state = state * 0x94D049BB133111EB & mask
    return state ^ state >> 32
