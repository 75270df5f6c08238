"""METIS graph files: a header `n m [fmt [ncon]]`, then a line for each vertex."""

import re
from typing import IO, NamedTuple

import numpy as np

from populace.arrays import MAX_INDEX, Array, exact
from populace.errors import InputError
from populace.formats.files import shown
from populace.formats.numbers import Lines, first_numbers, read_lines, separators_in, write_lines
from populace.graphs.graph import Graph
from populace.graphs.inspection import Flaw, find_flaws

_COMMENT = "%#"


class _Header(NamedTuple):
    n: int
    m: int
    sizes: int  # how many of each a vertex's line opens with
    vertex_weights: int
    per_neighbour: int  # 2 with edge weights


def read_metis(file: IO[str]) -> Graph:
    header, line, separators = _read_header(file)
    lines = read_lines(file, line + 1, _COMMENT, separators)
    if len(lines.starts) == header.n and len(lines.values) == 2 * header.m * header.per_neighbour:
        # Without a last newline, the empty line of an isolated last vertex leaves no trace.
        lines = lines._replace(starts=np.append(lines.starts, lines.starts[-1:]))
    rows = _vertex_rows(header, lines)
    starts, values = np.append(lines.starts[rows], lines.starts[-1:]), lines.values

    def line_of(vertex: int) -> int:
        return lines.line_number(int(rows[vertex]))

    opening = header.sizes + header.vertex_weights
    degrees, spare = np.divmod(np.diff(starts) - opening, header.per_neighbour)
    if (wrong := np.flatnonzero((degrees < 0) | (spare != 0))).size:
        missing = "its own weight" if degrees[wrong[0]] < 0 else "a neighbour's edge weight"
        raise InputError(
            f"line {line_of(wrong[0])}: vertex {wrong[0] + 1} lacks {missing}, "
            "which the header's format code promises"
        )
    own = np.empty((header.n, 0))
    if opening:
        positions = starts[:-1, None] + np.arange(opening)
        own, values = values[positions], np.delete(values, positions.ravel())
    starts = np.append(0, np.cumsum(degrees)).astype(np.int32)
    listed = values[:: header.per_neighbour]
    weights = exact("edge weights", values[1::2]) if header.per_neighbour == 2 else None

    if listed.dtype.kind == "f" or listed.min(initial=1) < 1 or listed.max(initial=0) > header.n:
        for arc in np.flatnonzero((listed < 1) | (listed > header.n) | (listed % 1 != 0))[:1]:
            raise InputError(
                f"line {line_of(_owner(starts, arc))}: neighbour {listed[arc]:.15g} does not "
                f"exist; vertices are numbered from 1 to {header.n}"
            )
    neighbours = np.ascontiguousarray(listed, np.int32)
    neighbours -= 1
    if flaws := find_flaws(starts, neighbours, weights):
        vertex, cause = _explain(flaws, starts, neighbours, weights)
        raise InputError(f"line {line_of(vertex)}: {cause}")
    if len(neighbours) != 2 * header.m:
        raise InputError(
            f"the header says {header.m} edges, but the file has {len(neighbours) // 2} "
            "(each edge counts once)"
        )
    for vertex in np.flatnonzero((own < 0).any(axis=1))[:1] if opening else ():
        raise InputError(f"line {line_of(vertex)}: vertex {vertex + 1} has a negative weight")
    return Graph._of(
        starts,
        neighbours,
        weights,
        own[:, header.sizes :] if header.vertex_weights else None,
        own[:, 0] if header.sizes else None,
    )


def _read_header(file: IO[str]) -> tuple[_Header, int, str]:
    """Also returns the header's line number, and the separators that it uses."""
    expected = "a METIS header `vertices edges [format [weights per vertex]]`"
    text, line = first_numbers(file, _COMMENT)
    if not text:
        raise InputError(f"expected {expected}, but there is none")
    fields = re.findall(r"[^\s,;]+", text)
    if not 2 <= len(fields) <= 4 or not all(re.fullmatch("[0-9]{1,18}", f) for f in fields):
        raise InputError(f"line {line}: expected {expected}, found {shown(text)}")
    n, m, code, per_vertex = [*map(int, fields), 0, 0][:4]
    if not re.fullmatch("[01]{3}", f"{code:03}"):
        raise InputError(f"line {line}: the format code {code} must be up to three 0s and 1s")
    sizes, weighted, edge_weights = map(int, f"{code:03}")
    if per_vertex and not weighted:
        raise InputError(f"line {line}: the format code {code:03} allows no vertex weights")
    if max(n, 2 * m, per_vertex) > MAX_INDEX:
        raise InputError(
            f"line {line}: the limits are {MAX_INDEX:,} vertices and {MAX_INDEX // 2:,} edges"
        )
    sizes, weighted = (sizes, weighted) if n else (0, 0)
    header = _Header(n, m, sizes, weighted * max(per_vertex, 1), 1 + edge_weights)
    return header, line, separators_in(text)


def _vertex_rows(header: _Header, lines: Lines) -> Array:
    """Which lines are vertices. An empty one is, unless the header's counts rule that out."""
    found = len(lines.starts) - 1
    if found < header.n:
        raise InputError(f"the file ends after {found} of {header.n} vertex lines")
    if lines.starts[header.n] < lines.starts[-1]:
        filled = np.flatnonzero(np.diff(lines.starts))
        if len(filled) == header.n:
            return filled
        extra = lines.line_number(int(filled[filled >= header.n][0]))
        raise InputError(
            f"line {extra}: there are more lines than the header's {header.n} vertices "
            "(an empty line is a vertex without neighbours)"
        )
    return np.arange(header.n, dtype=np.int32)


def _owner(starts: Array, arc: int) -> int:
    return int(np.searchsorted(starts, arc, "right")) - 1


def _explain(
    flaws: Flaw, starts: Array, neighbours: Array, weights: Array | None
) -> tuple[int, str]:
    """The first vertex with a flaw, and the flaw in words."""
    n = len(starts) - 1
    owners = np.arange(n).repeat(np.diff(starts))
    if Flaw.LOOP in flaws:
        v = owners[owners == neighbours][0]
        return v, f"vertex {v + 1} lists itself"
    arcs = owners * n + neighbours
    order = np.argsort(arcs)
    if Flaw.REPEAT in flaws:
        v, u = divmod(arcs[order][np.flatnonzero(np.diff(arcs[order]) == 0)[0]], n)
        return v, f"vertex {v + 1} lists {u + 1} twice"
    wanted = neighbours.astype(np.int64) * n + owners
    reverse = order[np.searchsorted(arcs, wanted, sorter=order) % len(arcs)]
    for arc in np.flatnonzero(arcs[reverse] != wanted)[:1]:
        v, u = owners[arc] + 1, neighbours[arc] + 1
        return v - 1, f"adjacency is not symmetric: vertex {v} lists {u} but {u} does not list {v}"
    assert weights is not None
    arc = np.flatnonzero(weights[reverse].view(np.int64) != weights.view(np.int64))[0]
    return owners[arc], (
        f"the edge between {owners[arc] + 1} and {neighbours[arc] + 1} weighs {weights[arc]} "
        f"here, but {weights[reverse[arc]]} at its other end"
    )


def write_metis(file: IO[bytes], graph: Graph) -> None:
    """Write a graph that has no weights."""
    file.write(f"{graph.n_vertices} {graph.n_edges}\n".encode())
    write_lines(file, graph._neighbours + 1, graph._starts)
