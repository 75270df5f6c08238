"""A perceptron's training set: a row for each pattern, with its label last, as CSV or .npy."""

import math
from functools import lru_cache
from typing import IO

import numpy as np

from populace.errors import InputError
from populace.formats.files import shown
from populace.formats.tables import Table, separator_of
from populace.problems.perceptron import MAX_ENTRIES, Perceptron

_LABEL_NAMES = {"label", "labels", "class", "target", "output", "y"}
_HEAD = 100  # rows, among which the data must begin
_NO_LEVEL = 9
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
    text = file.read()
    middle = text.rfind("\n", 0, len(text) // 2) + 1
    table = Table(text, separator_of(text[middle:].split("\n", 50)[:50]))
    if not len(table):
        raise InputError("it holds no patterns")
    rows, width = table.rows(_HEAD), table.commonest_width()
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
    for row in first + np.flatnonzero(table.widths[first:] != width)[:1]:
        raise InputError(
            f"line {table.lines[row]}: it has {table.widths[row]} values, but others have {width}"
        )
    codes = table.columns(range(skip, width), first)
    levels = np.array(
        [_NO_LEVEL if level is None else level for level in map(_level, table.texts)], np.int8
    )[codes]
    for row, column in np.argwhere(levels == _NO_LEVEL)[:1]:
        raise InputError(
            f"line {table.lines[first + row]}, column {skip + column + 1}: "
            f"{shown(table.texts[codes[row, column]])} is not -1, 0 or 1"
        )
    named = [i for i, name in enumerate(header[skip:]) if name.lower() in _LABEL_NAMES]
    label = named[-1] if named else -1
    return Perceptron(np.delete(levels, label, axis=1), levels[:, label])


@lru_cache(maxsize=256)
def _level(cell: str) -> int | None:
    text = cell.lower().replace("\N{MINUS SIGN}", "-")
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
