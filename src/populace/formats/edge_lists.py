"""Edge lists: two labels and perhaps a weight to a line, as SNAP, CSV and TSV files have them."""

import itertools
import math
import re
import unicodedata
from typing import IO, Any, NamedTuple

import numpy as np

from populace.errors import InputError
from populace.formats.files import shown
from populace.formats.numbers import read_lines
from populace.formats.tables import (
    SPREADSHEET_ERROR,
    Row,
    cells_of,
    commonest_width,
    is_blank,
    is_comment,
    separator_of,
)
from populace.graphs.edges import chosen_columns, named_ends, of_labels
from populace.graphs.graph import WEIGHTS, Graph

_HEAD = 300  # rows, from which the layout is worked out
_WHOLE = re.compile(r"(0|-?[1-9][0-9]{0,18})([.,]0+)?")
_NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?")
_NO_ID = re.compile(r"nan|n/?a|null|none|-?inf|\d(\.\d+)?e\+\d+", re.IGNORECASE)
_GROUPED = re.compile(r"-?[1-9]\d{0,2},\d{3}")
_NETWORKX = re.compile(r"\s+\{(?:'weight': (?:np\.\w+\()?([^,:)]*)\)?)?\}\s*$")
_SAY_WHICH = "say which with header (--header or --no-header)"


class _Layout(NamedTuple):
    separator: str | None
    first_line: int
    width: int
    ends: tuple[int, int]
    weight: int | None
    plain: bool  # the opening rows are nothing but numbers
    named: bool  # no column is numbers
    doubtful: bool  # the first row could be a header


def read_edges(file: IO[str], weights: str, header: bool | None) -> Graph:
    """`file` must be able to go back to its start."""
    head, count = [], 0
    while count < _HEAD and (line := file.readline()):
        head.append(line)
        count += not (is_blank(line) or is_comment(line))
    if not count:
        raise InputError("it holds no edges")
    layout = _layout(head, weights, header)
    if layout.plain:
        graph = _read_numbers(file, "".join(head[layout.first_line - 1 :]), layout, weights)
        if graph is not None:
            return graph
    file.seek(0)
    return _read_text(file, layout, weights)


def _without_attributes(line: str) -> str:
    """NetworkX writes an edge's data as a dictionary."""
    return _NETWORKX.sub(lambda found: f" {found[1] or 1}", line) if "{" in line else line


def _layout(head: list[str], weights: str, header: bool | None) -> _Layout:
    filled = [
        (n, _without_attributes(line)) for n, line in enumerate(head, 1) if not is_blank(line)
    ]
    separator = separator_of([line for _, line in filled if not is_comment(line)])
    rows = [(n, cells_of(line, separator)) for n, line in filled if not is_comment(line)]
    if (
        separator == "\t"
        and len({len(cells) for _, cells in rows[-20:]}) > 1
        and all(all(map(_NUMBER.fullmatch, " ".join(c).split())) for _, c in rows[-20:])
    ):
        # Tabs and spaces are mixed.
        separator, rows = None, [(n, " ".join(cells).split()) for n, cells in rows]
    width = commonest_width(rows)
    body = [cells for _, cells in rows if len(cells) == width]
    body = body[min(3, len(body) // 2) :]
    numeric = [all(map(_NUMBER.fullmatch, column)) for column in zip(*body, strict=True)]
    first = next(
        i for i in range(len(rows)) if _is_data(rows, i, width, numeric) or i == len(rows) - 1
    )
    if header and first == 0:
        first = 1
    elif header is None and named_ends(rows[first][1]) and not _recurs(rows, first):
        first += 1
    elif header is False:
        first = next(i for i, (_, cells) in enumerate(rows) if len(cells) == width)
    if first == len(rows) or width < 2:
        raise InputError(
            f"line {rows[-1][0]}: expected edges, found {shown(' '.join(rows[-1][1]))}"
        )
    names = _names(filled, rows, first, width, separator) if header is not False else None
    skip = 0 if names is None or names[0] or width < 3 else 1  # the row numbers of a data frame
    if names is None and width > 3 and weights != "pattern":
        raise InputError(
            f"line {rows[first][0]}: there are {width} columns, and no header to say which holds "
            "the weights; add one, or set weights (--weights) to pattern"
        )
    v, u, weight = chosen_columns(
        range(width) if names is None else names[skip:], numeric[skip:], weights
    )
    ends = v + skip, u + skip
    plain = (
        all(numeric)
        and '"' not in head[-1]
        and all(_WHOLE.fullmatch(c[e]) for c in body for e in ends)
    )
    doubtful = header is None and first == 0 and names is None
    return _Layout(
        separator,
        rows[first][0],
        width,
        ends,
        weight and weight + skip,
        plain,
        not any(numeric),
        doubtful,
    )


def _is_data(rows: list[Row], index: int, width: int, numeric: list[bool]) -> bool:
    """A damaged first row is data, to be reported, and not a title to be skipped."""
    cells = rows[index][1]
    if all(map(_NUMBER.fullmatch, cells)):
        return True
    fitting = [
        bool(_NUMBER.fullmatch(cell))
        for cell, number in zip(cells, numeric, strict=False)
        if number
    ]
    if len(cells) == width and (all(fitting) or 2 * sum(fitting) >= max(2, len(fitting))):
        return True
    return len(cells) > 1 and _recurs(rows, index) and not any(numeric[:2])


def _recurs(rows: list[Row], index: int) -> bool:
    labels = set(rows[index][1][:2])
    return any(labels.intersection(cells[:2]) for _, cells in rows[index + 1 :])


def _names(
    filled: list[tuple[int, str]], rows: list[Row], first: int, width: int, separator: str | None
) -> list[str] | None:
    """The columns' names: the row above the data, or a comment there that names the two ends."""
    for _, names in rows[:first]:  # a row of units may come between
        if len(names) == width and named_ends(names):
            return names
    if first and len(rows[first - 1][1]) >= width:
        names = rows[first - 1][1]
        if separator or len(names) == width == 2:
            return names[:width]
    above = [line for number, line in filled if number < rows[first][0] and is_comment(line)]
    names = cells_of(above[-1].lstrip("#% \t"), separator) if above else []
    return names if len(names) == width and named_ends(names) else None


def _read_numbers(file: IO[str], opening: str, layout: _Layout, weights: str) -> Graph | None:
    """The quick way. Returns None at anything unusual, for the careful way to read or explain."""
    try:
        lines = read_lines(file, layout.first_line, "#%", layout.separator or "", opening)
    except InputError:
        return None
    widths = np.diff(lines.starts)
    if lines.padded or len(lines.comments) or ((widths != layout.width) & (widths != 0)).any():
        return None
    table = lines.values.reshape(-1, layout.width)
    ends = table if layout.width == 2 and layout.ends == (0, 1) else table.take(layout.ends, axis=1)
    if ends.dtype.kind == "f":
        if np.abs(ends).max() >= 2**53 or (np.floor(ends) != ends).any():
            return None
        ends = ends.astype(np.int64)
    return _graph(
        ends.ravel(), None if layout.weight is None else table[:, layout.weight], layout, weights
    )


def _read_text(file: IO[str], layout: _Layout, weights: str) -> Graph:
    ends: list[Any] = []
    values: list[tuple[int, str]] = []
    comments, (v, u), needed = [], layout.ends, max(*layout.ends, layout.weight or 0) + 1
    for number, line in itertools.islice(enumerate(file, 1), layout.first_line - 1, None):
        if is_blank(line):
            continue
        line = unicodedata.normalize("NFC", _without_attributes(line))
        if is_comment(line):
            comments.append((number, [cell.strip() for cell in line.split(layout.separator)]))
            continue
        cells = cells_of(line, layout.separator)
        if not needed <= len(cells) <= layout.width or not (cells[v] and cells[u]):
            found = sum(map(bool, cells))
            raise InputError(
                f"line {number}: it has {found} values, but other lines have {layout.width}"
            )
        ends += cells[v], cells[u]
        if layout.weight is not None:
            values.append((number, cells[layout.weight]))
    labels = dict.fromkeys(ends)
    _check_labels(ends, labels, comments, layout)
    wholes = [_WHOLE.fullmatch(label) for label in labels]
    numbers = 2 * sum(map(bool, wholes)) >= len(wholes)
    for label in (
        label
        for label in labels
        if SPREADSHEET_ERROR.match(label) or (numbers and _NO_ID.fullmatch(label))
    ):
        raise InputError(f"the label {shown(label)} looks like a missing or rounded number")
    if all(wholes):
        ends = list(map({found[0]: int(found[1]) for found in wholes if found}.get, ends))
    return _graph(ends, None if layout.weight is None else _weights(values), layout, weights)


def _check_labels(
    ends: list[str], labels: dict[str, None], comments: list[Row], layout: _Layout
) -> None:
    if (
        layout.doubtful
        and layout.named
        and len(ends) > 2
        and not set(ends[:2]).intersection(ends[2:])
    ):
        raise InputError(
            f"line {layout.first_line}: "
            f"{shown(ends[0])} and {shown(ends[1])} occur nowhere else, so "
            f"this could be a header or an edge; {_SAY_WHICH}"
        )
    for number, cells in comments:
        if len(cells) == layout.width and len(cells[0]) > 1 and cells[0] in labels:
            raise InputError(
                f"line {number}: {shown(cells[0])} is a vertex elsewhere, "
                "but opens a comment here; put it in quotes"
            )
    for label in labels:
        if "\N{REPLACEMENT CHARACTER}" in label or "\0" in label:
            raise InputError("its labels are not UTF-8; save the file as UTF-8")


def _weights(cells: list[tuple[int, str]]) -> list[float]:
    commas = [(number, cell) for number, cell in cells if "," in cell]
    if commas and (
        all(_GROUPED.fullmatch(cell) for _, cell in commas) or any("." in cell for _, cell in cells)
    ):
        number, cell = commas[0]
        raise InputError(
            f"line {number}: the comma in {shown(cell)} could be decimal or group thousands; "
            "write 1234 or 1.234"
        )
    values = []
    for number, cell in cells:
        text = cell.replace(",", ".").replace("\N{MINUS SIGN}", "-")
        try:
            value = int(text) if _WHOLE.fullmatch(text) and "." not in text else float(text)
        except ValueError:
            value = math.nan
        if not math.isfinite(value) or "_" in text:
            raise InputError(f"line {number}: the weight {shown(cell)} is not a finite number")
        values.append(value)
    return values


def _graph(ends: Any, values: Any, layout: _Layout, weights: str) -> Graph:
    counted = layout.doubtful and len(ends) > 2 and ends[1] == len(ends) // 2 - 1
    if counted and ends[0] - max(ends[2:]) in (0, 1):
        raise InputError(
            f"line {layout.first_line}: this could be the counts of vertices and edges, or an "
            f"edge; {_SAY_WHICH}"
        )
    return of_labels(ends, values, (), weights if weights in WEIGHTS else "values")
