"""A partition, drawn on its graph."""

from typing import Any

import numpy as np

from populace.arrays import Array, numeric
from populace.errors import InputError, require
from populace.graphs.convert import as_graph
from populace.graphs.pairs import owners_of
from populace.partitioning.result import checked_parts
from populace.plots.canvas import axes_for

_PIVOTS = 16
_MOST_POINTS, _MOST_EDGES = 200_000, 100_000


def layout(graph: Any) -> Array:
    """Two coordinates for each vertex, from its distances to a few (pivot scaling)."""
    from scipy.sparse.csgraph import dijkstra

    graph = as_graph(graph, weights="pattern")
    matrix, rng, n = graph.to_scipy().astype(float), np.random.default_rng(0), graph.n_vertices
    pivot, nearest, columns = int(np.diff(graph._starts).argmax()), np.full(n, np.inf), []
    for _ in range(_PIVOTS):
        distances = dijkstra(matrix, indices=pivot)
        nearest, reached = np.minimum(nearest, distances), np.isfinite(distances)
        pivot = int(np.where(reached, nearest, -1).argmax())
        columns.append(distances[reached] ** 2)
    squares = np.column_stack(columns)
    squares -= squares.mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    points = squares @ np.linalg.eigh(squares.T @ squares)[1][:, :-3:-1]
    extent = np.abs(points).max() or 1.0
    # Whatever the hub does not reach goes on a ring around it, and twins are jogged apart.
    angles = np.linspace(0, 2 * np.pi, n, endpoint=False)
    coordinates = 1.3 * extent * np.column_stack([np.cos(angles), np.sin(angles)])
    coordinates[reached] = points
    jogged: Array = coordinates / extent + rng.normal(
        0, 0.15 / np.sqrt(squares.max() + 100), (n, 2)
    )
    return jogged


def partition(graph: Any, parts: Any, coordinates: Any = None, *, ax: Any = None) -> Any:
    """Colour a graph by `parts`, which may be a result of `populace.partition`. Cut edges are dark.

    `coordinates` has two or three numbers for each vertex, in order or by label; by default they
    are computed. A large graph is drawn as a sample of its vertices.
    """
    graph = as_graph(graph, weights="pattern")
    parts = checked_parts("parts", getattr(parts, "parts", parts), graph, graph.n_vertices)
    points = (
        layout(graph)
        if coordinates is None
        else _flat(graph._in_order("coordinates", coordinates), len(parts))
    )
    ax, matplotlib = axes_for(ax, (6, 6)), require("matplotlib")
    palette = np.array(matplotlib.colormaps["tab20"].colors)[[*range(0, 20, 2), *range(1, 20, 2)]]
    colours = palette[parts % 20] * (1 - 0.15 * (parts // 20 % 4))[:, None]
    drawn = graph.n_edges <= _MOST_EDGES
    if drawn:
        owners = owners_of(graph._starts)
        ends = np.column_stack([owners, graph._neighbours])[owners < graph._neighbours]
        cut = parts[ends[:, 0]] != parts[ends[:, 1]]
        inks = np.where(cut[:, None], (0.1, 0.1, 0.1), colours[ends[:, 0]])
        width = np.clip(60 / np.sqrt(1 + graph.n_edges), 0.3, 1.5)
        lines = require("matplotlib.collections").LineCollection(
            points[ends], colors=inks, linewidths=width
        )
        ax.add_collection(lines)
    shown = np.random.default_rng(0).permutation(len(parts))[:_MOST_POINTS]
    area = min(60.0, (4000 if drawn else 250_000) / len(shown))
    ax.scatter(
        *points[shown].T, s=area, c=colours[shown], linewidths=0, zorder=2, rasterized=not drawn
    )
    ax.set_aspect("equal", "datalim")
    ax.set_axis_off()
    return ax.figure


def _flat(coordinates: Any, n: int) -> Array:
    """Solids are seen along their thinnest direction."""
    points = numeric("coordinates", coordinates).astype(float)
    if points.ndim != 2 or len(points) != n or not 2 <= points.shape[1] <= 3:
        raise InputError(
            f"coordinates must be 2 or 3 for each of {n:,} vertices, not shape {points.shape}"
        )
    return (
        np.delete(points, np.ptp(points, axis=0).argmin(), axis=1)
        if points.shape[1] == 3
        else points
    )
