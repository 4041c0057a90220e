"""Time rustworkx's impact query and levels on 100,000 nodes and 1,000,000 edges."""

import random
import timeit

import rustworkx

NODES, EDGES = 100_000, 1_000_000


def random_edges() -> list[tuple[int, int]]:
    """Return distinct (needed, user) pairs."""
    rng, edges = random.Random(1), set[tuple[int, int]]()
    while len(edges) < EDGES:
        user = rng.randrange(1, NODES)
        edges.add((rng.randrange(user), user))
    return sorted(edges)


def main() -> None:
    graph = rustworkx.PyDiGraph()
    graph.extend_from_edge_list(random_edges())
    impact = timeit.repeat(lambda: rustworkx.descendants(graph, 0), number=1, repeat=10)
    levels = timeit.repeat(lambda: rustworkx.topological_generations(graph), number=1, repeat=10)
    print(f"impact {1000 * min(impact):.1f} ms, levels {1000 * min(levels):.1f} ms")


if __name__ == "__main__":
    main()
