"""Finding the line that opens a file's numbers, below any comments and titles."""

import re
from typing import IO

from populace.errors import InputError
from populace.formats.files import shown


def first_numbers(file: IO[str], comment: str) -> tuple[str, int]:
    """The first line that is not empty, a comment or a title in words, and its line number."""
    number = 0
    while line := file.readline():
        number += 1
        text = re.split(f"[{comment}]", line, maxsplit=1)[0]
        if "\0" in text or (re.search(r"\d", text) and not re.search(r"[^\W\d]{2}", text)):
            return text.strip(), number
    return "", number


def header_numbers(
    file: IO[str], comment: str, expected: str, count: int, optional: int = 0
) -> tuple[list[int], int, str]:
    """The first line of numbers, its line number, and its separators."""
    text, line = first_numbers(file, comment)
    if not text:
        raise InputError(f"expected {expected}, but there is none")
    return _sizes(text, 0, line, expected, range(count, count + optional + 1))


def _sizes(
    text: str, at: int, line: int, expected: str, counts: range
) -> tuple[list[int], int, str]:
    sizes = re.findall(r"[^\s,;]+", text[at:])
    if len(sizes) not in counts or not all(re.fullmatch("[0-9]{1,20}", size) for size in sizes):
        raise InputError(f"line {line}: expected {expected}, found {shown(text.strip())}")
    return list(map(int, sizes)), line, separators_in(text)


def program_line(
    file: IO[str], pattern: re.Pattern[str], expected: str, count: int, optional: int = 0
) -> tuple[list[int], int, str]:
    """The numbers that follow `pattern` in a `p` line, its line number, and its separators."""
    for line, text in enumerate(iter(file.readline, ""), 1):
        if opening := pattern.match(text):
            return _sizes(text, opening.end(), line, expected, range(count, count + optional + 1))
        if re.fullmatch(r"[eEnNhH]?[\s,;]*(-?\d+[\s,;]+){2,}", text):
            raise InputError(f"line {line}: data comes before the line {expected}")
    raise InputError(f"expected a line {expected}, but there is none")


def separators_in(header: str) -> str:
    """Commas separate numbers only if the header shows so. Otherwise they might be decimal."""
    return ";," if "," in header else ";"
