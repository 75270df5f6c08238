"""Training a perceptron whose weights are -1 or +1 (Fontanari 2010, section II)."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from populace.arrays import Array, aligned_zeros, numeric, round_up
from populace.errors import InputError, whole_number
from populace.jit.lanes import convert, count, load, store
from populace.jit.random import generator_for
from populace.problems.base import Problem
from populace.result import Solution

LANES = 32
MAX_ENTRIES = 2**31


class PerceptronModel(NamedTuple):
    """Pattern l has the margin h = t_l * (w . s_l), and is misclassified when h <= 0.

    A flip moves h by 2, so only floor((h - 1) / 2) is kept. That is negative exactly for the
    misclassified patterns, and fits a byte up to 255 inputs.
    """

    columns: Array  # [input, pattern]: label times input, padded with zeros
    all_minus: Array  # the half-margins when every weight is -1
    margins: Array  # [agent, pattern]

    def assess(self, strings: Array, agent: int) -> Any:
        n_inputs, width = self.columns.shape
        errors = 0
        for first in range(0, width, LANES):
            margins = load(self.all_minus, first, LANES)
            for k in range(n_inputs):
                column = convert(load(self.columns, k * width + first, LANES), margins)
                margins += column & -(strings[agent, k >> 6] >> (k & 63) & 1)
            store(self.margins, agent * width + first, margins)
            errors += count(margins < 0)
        return errors

    def reassess(self, strings: Array, agent: int, variable: int, bit: int, cost: Any) -> Any:
        width = self.columns.shape[1]
        negate = bit - 1  # (c ^ -1) + 1 is -c
        errors = 0
        for first in range(0, width, LANES):
            margins = load(self.margins, agent * width + first, LANES)
            column = convert(load(self.columns, variable * width + first, LANES), margins)
            margins += (column ^ negate) - negate
            store(self.margins, agent * width + first, margins)
            errors += count(margins < 0)
        return errors


@dataclass(frozen=True, eq=False)
class Classifier(Solution):
    """The solution of a `Perceptron`."""

    low_label: int = field(repr=False)

    def predict(self, patterns: ArrayLike) -> Array:
        """The label of each pattern, written as the training labels were. A tie gives 1."""
        inputs = _spins("patterns", patterns)
        if inputs.ndim not in (1, 2) or inputs.shape[-1] != len(self.x):
            raise InputError(f"patterns must have {len(self.x)} columns, not shape {inputs.shape}")
        return np.where(_fields(inputs, self.x) >= 0, 1, self.low_label)


class Perceptron(Problem):
    """Find weights of -1 or +1 that misclassify the fewest patterns.

    `patterns` has a row for each of M patterns and a column for each of F inputs; `labels` has M
    entries. Each may be written as -1/+1 or as 0/1. A pattern whose weighted sum is zero counts
    as misclassified.
    """

    levels = (-1, 1)
    lowest_cost = 0
    teacher_weights: Array | None = None
    """The weights that labelled the patterns, if `teacher` made them."""

    def __init__(self, patterns: ArrayLike, labels: ArrayLike) -> None:
        self.patterns = _spins("patterns", patterns)
        self.labels = _spins("labels", labels)
        self._low_label = 0 if (np.asarray(labels) == 0).any() else -1
        if self.patterns.ndim != 2 or self.patterns.shape[1] == 0:
            raise InputError(
                "patterns must have a row for each pattern and at least one column, "
                f"not shape {self.patterns.shape}"
            )
        self.n_patterns, self.n_variables = self.patterns.shape
        _check_size(self.n_variables, self.n_patterns)
        if self.labels.shape != (self.n_patterns,):
            raise InputError(
                f"there are {self.n_patterns} patterns, but labels has shape {self.labels.shape}"
            )

    @classmethod
    def teacher(cls, F: int, M: int, seed: int | None = 0) -> Self:
        """M random patterns of F inputs, labelled by random weights: the optimum is 0."""
        rng = _generator(F, M, seed)
        weights, patterns = _draw(rng, F), _draw(rng, (M, F))
        fields = _fields(patterns, weights)
        while (tied := np.flatnonzero(fields == 0)).size:  # only for even F
            patterns[tied] = _draw(rng, (tied.size, F))
            fields[tied] = _fields(patterns[tied], weights)
        problem = cls(patterns, np.sign(fields))
        problem.teacher_weights = weights.astype(np.int64)
        return problem

    @classmethod
    def random(cls, F: int, M: int, seed: int | None = 0) -> Self:
        """M random patterns of F inputs, with random labels."""
        rng = _generator(F, M, seed)
        return cls(_draw(rng, (M, F)), _draw(rng, M))

    def __repr__(self) -> str:
        return f"Perceptron({self.n_variables} inputs, {self.n_patterns} patterns)"

    def _value(self, x: Array) -> int:
        return int(np.count_nonzero(_fields(self.patterns, x) * self.labels <= 0))

    def solution(self, plain: Solution) -> Classifier:
        return Classifier(**vars(plain), low_label=self._low_label)

    @cached_property
    def _tables(self) -> tuple[Array, Array]:
        width = round_up(self.n_patterns, LANES)
        columns = aligned_zeros((self.n_variables, width), np.int8)
        columns[:, : self.n_patterns] = self.patterns.T * self.labels
        all_minus = np.zeros(width, np.min_scalar_type((-self.n_variables - 1) // 2))
        all_minus[: self.n_patterns] = (-columns.sum(axis=0)[: self.n_patterns] - 1) // 2
        return columns, all_minus

    def bytes_per_agent(self) -> int:
        return self._tables[1].nbytes

    def model(self, agents: int) -> PerceptronModel:
        columns, all_minus = self._tables
        margins = aligned_zeros((agents, all_minus.size), all_minus.dtype)
        return PerceptronModel(columns, all_minus, margins)


def _spins(name: str, values: ArrayLike) -> Array:
    array = numeric(name, values)
    ones = array == 1
    if not ((ones | (array == -1)).all() or (ones | (array == 0)).all()):
        found = ", ".join(f"{value:g}" for value in np.unique(array)[:5])
        raise InputError(f"{name} must be all -1/+1 or all 0/1, but include {found}")
    spins = np.asarray(2 * ones.view(np.int8) - 1)
    spins.flags.writeable = False
    return spins


def _check_size(F: int, M: int) -> None:
    if F * max(M, LANES) > MAX_ENTRIES:
        raise InputError(f"{M:,} patterns of {F:,} inputs exceed the limit of 2**31 entries")


def _generator(F: int, M: int, seed: int | None) -> np.random.Generator:
    _check_size(whole_number("F", F, 1), whole_number("M", M, 0))
    return generator_for(seed)


def _draw(rng: np.random.Generator, shape: int | tuple[int, int]) -> Array:
    return np.asarray(2 * rng.integers(0, 2, shape, np.int8) - 1)


def _fields(patterns: Array, weights: Array) -> Array:
    fields: Array = (patterns * weights.astype(np.int8)).sum(axis=-1, dtype=np.int64)
    return fields
