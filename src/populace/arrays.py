"""Turning users' numbers into the arrays that kernels take."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from populace.errors import InputError

Array: TypeAlias = NDArray[Any]

# Vertices, variables and stored entries are indexed in 32 bits.
MAX_INDEX = 2**31 - 2
# Sums of any number of weights up to this stay finite.
MAX_WEIGHT = 1e290
# The working memory that a method's settings may ask for.
MAX_STATE_BYTES = 2**34


def numeric(name: str, values: ArrayLike) -> Array:
    """Return `values` as an array of finite real numbers, without copying if it is one."""
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(f"{name} must be a rectangular array of numbers") from error
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must be real numbers of at most 64 bits, not {array.dtype}")
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise InputError(f"{name} must be finite, without NaN or infinity")
    return array


def exact(name: str, values: ArrayLike) -> Array:
    """Return a copy of `values`: int64 if all are whole numbers that fit, else float64."""
    array = numeric(name, values)
    if array.dtype == np.uint64 and array.max(initial=0) >= 2**63:
        raise InputError(f"{name} must be below 2**63")
    if array.dtype.kind == "f":
        array = array.astype(np.float64, order="C")
        if (np.rint(array) != array).any() or np.abs(array).max(initial=0) >= 2**63:
            return array
    return array.astype(np.int64, order="C")


def exact_sum(values: Array) -> int | float:
    """Add up an int64 array without overflow, or a float64 array pairwise."""
    if values.dtype.kind == "f":
        return float(values.sum())
    if max(int(values.max(initial=0)), -int(values.min(initial=0))) * values.size < 2**63:
        return int(values.sum())
    return (int((values >> 32).sum()) << 32) + int((values & 0xFFFFFFFF).sum())


def stated_sum(values: Array) -> int | float:
    """A sum that users see: exact for integers, and correctly rounded for floats."""
    return math.fsum(values.tolist()) if values.dtype.kind == "f" else exact_sum(values)


def rounding_error(values: Array, magnitude: float) -> float:
    """How far out a sum of these may be in floats, if it never exceeds `magnitude`."""
    return 0.0 if values.dtype.kind == "i" and magnitude < 2**50 else 1e-15 * magnitude


def aligned_zeros(shape: tuple[int, ...], dtype: Any) -> Array:
    """Zeros that start on a cache line, so that no vector load straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    buffer = np.zeros(size + 64, np.uint8)
    skip = -buffer.__array_interface__["data"][0] % 64
    return np.ndarray(shape, dtype, buffer, skip)


def round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


def check_memory(what: str, n_bytes: int) -> None:
    """Refuse settings that need absurd amounts of memory, before allocating any."""
    if n_bytes > MAX_STATE_BYTES:
        raise InputError(
            f"{what} would need {n_bytes / 2**30:,.0f} GiB; "
            f"the limit is {MAX_STATE_BYTES >> 30} GiB"
        )
