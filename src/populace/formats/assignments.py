"""Partition and solution files: one whole number to a line, as gpmetis writes them.

For a labelled graph each line is a label and its number.
"""

import re
from collections.abc import Hashable, Sequence
from typing import IO

import numpy as np

from populace.arrays import Array
from populace.errors import InputError
from populace.formats.files import Output, PathLike, reading, shown, suffix_of
from populace.formats.numbers import first_numbers, read_lines, write_lines
from populace.formats.tables import (
    cells_of,
    guarded,
    is_blank,
    is_comment,
    separator_of,
    write_rows,
)
from populace.formats.triples import read_rows

Labels = Sequence[Hashable]


def write_assignment(output: Output, labels: Labels, numbers: Array) -> None:
    with output.writing() as file:
        if isinstance(labels, range):
            write_lines(file, numbers)
        else:
            write_rows(file, zip(labels, numbers.tolist(), strict=True), suffix_of(output.path))


def read_assignment(path: PathLike, labels: Labels, default: int | None = None) -> Array:
    """A number for each label: in a column, in one row, or by label with a `default`."""
    with reading(path) as file:
        if isinstance(labels, range):
            return _in_order(file, len(labels))
        lines = [(number, line) for number, line in enumerate(file, 1) if not is_blank(line)]
        separator = separator_of(
            [line for _, line in lines if not is_comment(line)] or [line for _, line in lines]
        )
        if lines and len(cells_of(lines[-1][1], separator)) != 2:
            file.seek(0)
            return _in_order(file, len(labels))
        return _by_label(lines, separator, labels, default)


def _by_label(
    lines: list[tuple[int, str]], separator: str | None, labels: Labels, default: int | None
) -> Array:
    places = {str(guarded(label)): place for place, label in enumerate(labels)}
    places |= {str(label): place for place, label in enumerate(labels)}
    numbers, seen = np.full(len(labels), default or 0, np.int32), np.zeros(len(labels), bool)
    for number, line in lines:
        label, *rest = cells_of(line, separator) or [""]
        whole = len(rest) == 1 and re.fullmatch(r"[-+]?[0-9]{1,9}", rest[0])
        if label not in places and (is_comment(line) or not (whole or seen.any())):
            continue  # a comment, a title or a header
        if label not in places or not whole or seen[places[label]]:
            raise InputError(
                f"line {number}: expected a vertex's label, once, and a whole number, "
                f"but found {shown(line.strip())}"
            )
        numbers[places[label]], seen[places[label]] = int(rest[0]), True
    for place in np.flatnonzero(~seen)[: default is None].tolist():
        raise InputError(f"the vertex {shown(str(labels[place]))} is missing")
    return numbers


def _in_order(file: IO[str], expected: int) -> Array:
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


def read_coordinates(path: PathLike, n: int) -> Array:
    with reading(path) as file:
        rows = read_rows(file)
        if len(rows) != n:
            raise InputError(f"it has {len(rows):,} lines of coordinates, for {n:,} vertices")
        return rows.table(0, n, 3 if rows.widths[0] == 3 else 2, "`x y` or `x y z`")
