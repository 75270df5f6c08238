"""Gset and rudy graphs: a line `vertices edges`, then `u v weight` for each edge, from 1."""

import numpy as np

from populace.formats.triples import Rows
from populace.problems.maxcut import MaxCut


def read_gset(rows: Rows) -> MaxCut:
    n, count = rows.counts(0, 2, "`vertices edges`")
    terms = rows.terms(1, count, n, base=1)
    rows.end(1 + count)
    for row in np.flatnonzero(terms.rows == terms.columns)[:1]:
        raise rows.error(1 + row, "a Max-Cut graph has no loops; is this a QUBO (kind qubo)?")
    return MaxCut(terms)
