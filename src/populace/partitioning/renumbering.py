"""Numbering the parts as another partition does."""

import numpy as np

from populace.arrays import Array


def matching_numbers(wanted: Array, parts: Array, k: int) -> Array:
    """A new number for each part, so that as many vertices as possible get the wanted one."""
    from scipy.sparse import coo_array, eye_array, hstack
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    overlaps = coo_array((np.ones(len(parts)), (parts, wanted)), (k, k)).tocsr()
    # Each part may stay unmatched, in a column of its own, and then takes a number that is left.
    padded = hstack([overlaps, eye_array(k) / (2 * k)], "csr")
    numbers: Array = min_weight_full_bipartite_matching(padded, maximize=True)[1]
    numbers[numbers >= k] = np.setdiff1d(np.arange(k), numbers)
    return numbers.astype(np.int32)
