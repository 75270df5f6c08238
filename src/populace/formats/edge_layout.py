"""Working out from an edge list's opening rows where its data begins, and what each column is."""

import re
from typing import NamedTuple

from populace.errors import InputError
from populace.formats.files import shown
from populace.formats.tables import Row, Table, is_comment, separator_of
from populace.graphs.edges import chosen_columns, named_ends

WHOLE = re.compile(r"(0|-?[1-9][0-9]{0,18})([.,]0+)?")
_NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?")
_NETWORKX = re.compile(r" \{(?:'weight': (?:np\.\w+\()?([^,:)\n]*)\)?)?\}[ \t]*$", re.MULTILINE)


class Layout(NamedTuple):
    separator: str | None
    first_line: int
    width: int
    ends: tuple[int, int]
    weight: int | None
    plain: bool  # the opening rows are nothing but numbers
    named: bool  # no column is numbers
    doubtful: bool  # the first row could be a header


def without_attributes(text: str) -> str:
    """NetworkX writes an edge's data as a dictionary."""
    return _NETWORKX.sub(lambda found: f" {found[1] or 1}", text) if "{" in text else text


def layout_of(head: list[str], weights: str, header: bool | None) -> Layout:
    text = without_attributes("".join(head))
    separator = separator_of(text.split("\n"))
    table = Table(text, separator)
    if not len(table):
        raise InputError("it holds no edges")
    rows, width = table.rows(), table.commonest_width()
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
    names = _names(head, rows, first, width, separator) if header is not False else None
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
        and all(WHOLE.fullmatch(c[e]) for c in body for e in ends)
    )
    doubtful = header is None and first == 0 and names is None
    return Layout(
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
    head: list[str], rows: list[Row], first: int, width: int, separator: str | None
) -> list[str] | None:
    """The columns' names: the row above the data, or a comment there that names the two ends."""
    for _, names in rows[:first]:  # a row of units may come between
        if len(names) == width and named_ends(names):
            return names
    if first and len(rows[first - 1][1]) >= width:
        names = rows[first - 1][1]
        if separator or len(names) == width == 2:
            return names[:width]
    above = [line for line in head[: rows[first][0] - 1] if is_comment(line)]
    names = re.split(rf"\s*[\s{separator or ''}]\s*", above[-1].strip("#% \t\n")) if above else []
    return names if len(names) == width and named_ends(names) else None
