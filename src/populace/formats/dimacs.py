"""DIMACS graphs: a line `p edge vertices edges`, then `e u v` and `n v weight`, from 1."""

import re
from typing import IO

import numpy as np

from populace.errors import InputError
from populace.formats.headers import program_line
from populace.formats.numbers import read_lines
from populace.formats.triples import Rows
from populace.graphs.graph import Graph
from populace.graphs.pairs import check_order, joined

PROGRAM_LINE = re.compile(r"\s*p[\s,;]+(edges?|col|clq)\b", re.IGNORECASE)
_EDGE, _WEIGHT = -1, -2  # what a line's opening letter reads as


def read_dimacs(file: IO[str]) -> Graph:
    (n, m), line, separators = program_line(file, PROGRAM_LINE, "`p edge vertices edges`", 2)
    letters = {"e": _EDGE, "n": _WEIGHT}
    rows = Rows(read_lines(file, line + 1, "cC#%dD", separators, letters=letters))
    table = rows.table(0, len(rows), 3, "`e u v` or `n v weight`")
    check_order(n, 2 * len(table))
    edges, weighted = table[:, 0] == _EDGE, table[:, 0] == _WEIGHT
    for row in np.flatnonzero(~edges & ~weighted)[:1]:
        raise rows.error(row, "a line must open with e, n or c")
    ends = np.where(edges[:, None], table[:, 1:], table[:, 1:2])
    rows.check_range(0, ends, "vertex", 1, n)
    weights = np.ones(n, table.dtype) if weighted.any() else None
    if weights is not None:
        for row in np.flatnonzero(weighted & (table[:, 2] < 0))[:1]:
            raise rows.error(row, "a vertex has a negative weight")
        weights[ends[weighted, 0].astype(np.int64) - 1] = table[weighted, 2]
    first, second = ends[edges].T.astype(np.int32) - 1
    graph = Graph._of(*joined(n, first, second, None), weights)
    if m not in (len(first), graph.n_edges):
        raise InputError(f"the header says {m:,} edges, but the file lists {len(first):,}")
    return graph
