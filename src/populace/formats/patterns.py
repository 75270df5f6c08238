"""A perceptron's training set: a row for each pattern, with its label last, as CSV or .npy."""

import csv
import math
from functools import lru_cache
from typing import IO

import numpy as np

from populace.errors import InputError
from populace.formats.files import shown
from populace.formats.tables import commonest_width, is_blank, is_comment
from populace.problems.perceptron import MAX_ENTRIES, Perceptron

_LABEL_NAMES = {"label", "labels", "class", "target", "output", "y"}
_WORDS = {"true": 1.0, "false": 0.0}


def read_npy(file: IO[bytes]) -> Perceptron:
    npy = np.lib.format
    try:
        first_version = npy.read_magic(file) == (1, 0)
        read_header = npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0
        shape, by_column, dtype = read_header(file)
    except ValueError as error:
        raise InputError("this is not a NumPy .npy file") from error
    if dtype.kind not in "biuf" or len(shape) != 2 or shape[0] < 1 or shape[1] < 2:
        raise InputError(
            "expected numbers with a row for each pattern and its label last, "
            f"but found {dtype.name} of shape {shape}"
        )
    if math.prod(shape) > MAX_ENTRIES:
        raise InputError(f"an array of shape {shape} exceeds the limit of 2**31 entries")
    data = file.read()
    if len(data) != math.prod(shape) * dtype.itemsize:
        raise InputError(f"its length does not match the shape {shape} in its header")
    table = np.frombuffer(data, dtype).reshape(shape, order="F" if by_column else "C")
    return Perceptron(table[:, :-1], table[:, -1])


def read_csv(file: IO[str]) -> Perceptron:
    rows = _rows(file.read().split("\n"))
    width = commonest_width(rows)
    first = next((i for i, (_, cells) in enumerate(rows) if _is_data(cells, width)), None)
    if first is None or width < 2:
        raise InputError(
            f"line {rows[-1][0]}: expected inputs and then a label, each -1/+1 or 0/1, "
            f"but found {shown(' '.join(rows[-1][1]))}"
        )
    header = rows[first - 1][1] if first else []
    if len(header) != width:
        if len(header) > width and header[-1].strip().lower() in _LABEL_NAMES:
            raise InputError(f"line {rows[first][0]}: the column {shown(header[-1])} has no value")
        header = []
    skip = int(header[:1] == [""])  # the row numbers that data frames write
    table = np.empty((len(rows) - first, width - skip), np.int8)
    for row, (line, cells) in enumerate(rows[first:]):
        if len(cells) != width:
            raise InputError(f"line {line}: it has {len(cells)} values, but others have {width}")
        values = list(map(_level, cells[skip:]))
        if None in values:
            column = values.index(None) + skip
            raise InputError(
                f"line {line}, column {column + 1}: {shown(cells[column])} is not -1, 0 or 1"
            )
        table[row] = np.array(values)
    named = [i for i, name in enumerate(header[skip:]) if name.strip().lower() in _LABEL_NAMES]
    label = named[-1] if named else -1
    return Perceptron(np.delete(table, label, axis=1), table[:, label])


def _rows(lines: list[str]) -> list[tuple[int, list[str]]]:
    """The line number and cells of each row that is neither empty nor a comment."""
    numbered = [
        (number, line.replace("\N{MINUS SIGN}", "-"))
        for number, line in enumerate(lines, 1)
        if not (is_blank(line) or is_comment(line))
    ]
    if not numbered:
        raise InputError("it holds no patterns")
    sample = numbered[(len(numbered) + 1) // 2 :][:1] or numbered
    separator = next((mark for mark in ";\t|," if mark in sample[0][1].strip()), None)
    rows = []
    for number, line in numbered:
        try:
            cells = next(csv.reader([line], delimiter=separator)) if separator else line.split()
        except csv.Error as error:
            raise InputError(f"line {number}: {error}") from error
        while len(cells) > 1 and not cells[-1].strip():
            cells.pop()
        rows.append((number, cells))
    return rows


@lru_cache(maxsize=256)
def _level(cell: str) -> int | None:
    text = cell.strip().strip('"').lower()
    try:
        value = _WORDS[text] if text in _WORDS else float(text.replace(",", "."))
    except ValueError:
        return None
    return int(value) if value in (-1, 0, 1) else None


def _is_data(cells: list[str], width: int) -> bool:
    """A damaged first row is data, to be reported, and not a header to be skipped."""
    if width > 2 and any(
        [cell.strip() for cell in cells[skip:-1]] == list(map(str, range(width - 1 - skip)))
        and _level(cells[-1]) is None
        for skip in (0, 1)
    ):
        return False  # columns named by number
    return 2 * sum(_level(cell) is not None for cell in cells) >= len(cells)


def write_patterns(file: IO[bytes], problem: Perceptron, *, npy: bool) -> None:
    table = np.column_stack([problem.patterns, problem.labels])
    if npy:
        np.save(file, table)
        return
    names = [f"s{k + 1}" for k in range(problem.n_variables)]
    np.savetxt(file, table, "%d", ",", header=",".join([*names, "label"]), comments="")
