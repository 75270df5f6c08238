"""Rows of text cells, as people and spreadsheets save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from typing import IO, Any

from populace.errors import InputError
from populace.formats.files import shown

Row = tuple[int, list[str]]  # a line number, and that line's cells
SPREADSHEET_ERROR = re.compile(r"\s*#(N/A|[A-Z/0]+[!?]|#{2,}[,;\t])")
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def is_comment(line: str) -> bool:
    return line.lstrip(" \t")[:1] in ("#", "%") and not SPREADSHEET_ERROR.match(line)


def is_blank(line: str) -> bool:
    return not line.strip(',;|" \t\n\x1a\N{NO-BREAK SPACE}')


def separator_of(lines: list[str]) -> str | None:
    """The mark that most lines have, or None for blanks. Commas, being decimal too, are last."""
    bare = [re.sub(r'"[^"]*"', "x", line).strip() for line in lines[-50:]]
    for mark in "\t;|,":
        marked = [line for line in bare if mark in line]
        decimal = mark == "," and all(
            re.fullmatch(r"[^\s,]+ +[^\s,]+ +-?\d+,\d+", line) for line in marked
        )
        if 2 * len(marked) >= len(bare) > 0 and not decimal:
            return mark
    return None


def cells_of(line: str, separator: str | None) -> list[str]:
    if '"' in line:
        try:
            text = line.strip().replace("\t", " ") if separator is None else line
            if text.count('"') % 2 and re.search(r'(^|[\s,;|])"', text):
                raise csv.Error("a quotation mark is not closed on its line")
            cells = next(csv.reader([text], delimiter=separator or " ", skipinitialspace=True))
        except csv.Error as error:
            raise InputError(f"{shown(line)}: {error}") from error
    else:
        cells = line.split(separator)
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def commonest_width(rows: list[Row]) -> int:
    """Later rows win a draw, since titles come first."""
    return Counter(len(cells) for _, cells in reversed(rows)).most_common(1)[0][0]


def write_rows(file: IO[bytes], rows: Iterable[tuple[Any, int]], suffix: str) -> None:
    """A label and a number to a line. In a file that spreadsheets open, no label is a formula."""
    text = io.TextIOWrapper(file, "utf-8", newline="")
    if suffix in (".csv", ".tsv"):
        rows = ((guarded(label), number) for label, number in rows)
    csv.writer(text, delimiter="," if suffix == ".csv" else "\t", lineterminator="\n").writerows(
        rows
    )
    text.detach()


def guarded(label: Any) -> Any:
    return f"'{label}" if isinstance(label, str) and _FORMULA.match(label) else label
