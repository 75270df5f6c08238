"""Partition and solution files: one whole number to a line, as gpmetis writes them."""

import numpy as np

from populace.arrays import Array
from populace.errors import InputError
from populace.formats.files import PathLike, reading
from populace.formats.numbers import first_numbers, read_lines


def read_assignment(path: PathLike, expected: int) -> Array:
    """Read a number for each of `expected` vertices or variables, in a column or in one row."""
    with reading(path) as file:
        text, line = first_numbers(file, "%#")
        lines = read_lines(file, line, "%#", ',;"', opening=text + "\n")
        values, counts = lines.values, np.diff(lines.starts)
        if np.count_nonzero(counts) > 1 and counts.max() > 1:
            line = lines.line_number(int(np.argmax(counts > 1)))
            raise InputError(f"line {line}: expected one number on each line")
        for index in np.flatnonzero((values % 1 != 0) | (np.abs(values) >= 2**31))[:1]:
            line = lines.line_number(lines.line_of(index))
            raise InputError(f"line {line}: {values[index]} is not a whole number below 2**31")
        if len(values) != expected:
            raise InputError(f"it holds {len(values):,} numbers, but {expected:,} are needed")
        return values.astype(np.int32)
