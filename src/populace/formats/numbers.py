"""Text that consists of lines of numbers, read and written at compiled speed."""

import re
from collections.abc import Iterator
from typing import IO, NamedTuple

import numpy as np

from populace.arrays import MAX_INDEX, Array
from populace.errors import InputError
from populace.formats.files import shown
from populace.jit import kernel
from populace.jit.bits import load_word, lowest_bit, multiply, shift_right

_BLOCK = 2**20  # characters at a time, which stay in cache and keep Ctrl-C responsive
_PADDING = b"\n" + bytes(8)
_OTHER, _BLANK, _NEWLINE, _COMMENT = range(4)  # kinds of byte
_ALL_BYTES = 0x0101010101010101
_MAX_DIGITS = 18  # longer numbers might overflow, and are left to Python


class Lines(NamedTuple):
    """The numbers of each line that is not a comment."""

    values: Array  # int32 if they all fit, else int64 if they are all whole, else float64
    starts: Array  # line i holds values[starts[i] : starts[i + 1]]
    first_line: int
    comments: Array  # for each comment, how many other lines come before it

    def line_number(self, line: int) -> int:
        """Where line i stands in the file."""
        return self.first_line + line + int(np.searchsorted(self.comments, line, "right"))

    def line_of(self, index: int) -> int:
        """The line that holds values[index]."""
        return int(np.searchsorted(self.starts, index, "right")) - 1


def first_numbers(file: IO[str], comment: str) -> tuple[str, int]:
    """The first line that is not empty, a comment or a title in words, and its line number."""
    number = 0
    while line := file.readline():
        number += 1
        text = re.split(f"[{comment}]", line, maxsplit=1)[0]
        if "\0" in text or (re.search(r"\d", text) and not re.search(r"[^\W\d]{2}", text)):
            return text.strip(), number
    return "", number


def program_line(
    file: IO[str], pattern: re.Pattern[str], expected: str, count: int, optional: int = 0
) -> tuple[list[int], int, str]:
    """The numbers that follow `pattern` in a `p` line, its line number, and its separators."""
    for line, text in enumerate(iter(file.readline, ""), 1):
        if opening := pattern.match(text):
            sizes = re.findall(r"[^\s,;]+", text[opening.end() :])
            whole = all(re.fullmatch("[0-9]{1,20}", size) for size in sizes)
            if not whole or not count <= len(sizes) <= count + optional:
                raise InputError(f"line {line}: expected {expected}, found {shown(text.strip())}")
            return list(map(int, sizes)), line, separators_in(text)
        if re.fullmatch(r"[eEnNhH]?[\s,;]*(-?\d+[\s,;]+){2,}", text):
            raise InputError(f"line {line}: data comes before the line {expected}")
    raise InputError(f"expected a line {expected}, but there is none")


def separators_in(header: str) -> str:
    """Commas separate numbers only if the header shows so. Otherwise they might be decimal."""
    return ";," if "," in header else ";"


def read_lines(
    file: IO[str],
    first_line: int,
    comment: str,
    separators: str = "",
    opening: str = "",
    *,
    letters: dict[str, int] | None = None,
) -> Lines:
    """Read `opening` and then the rest of a file, counting lines from `first_line`.

    A line that opens with a character of `comment` is skipped, and elsewhere such a character
    ends the line. Blanks and `separators` stand between numbers. Each of `letters`, in either
    case and on its own, reads as the number that it maps to.
    """
    kinds = np.zeros(256, np.uint8)
    kinds[list(f" \t\v\f\r\x1a{separators}".encode())] = _BLANK
    kinds[list(comment.encode())] = _COMMENT
    kinds[ord("\n")] = _NEWLINE
    spelled = np.zeros(256, np.int64)
    for letter, number in (letters or {}).items():
        spelled[[ord(letter), ord(letter.upper())]] = number
    values, counts = [np.empty(0, np.int32)], [np.zeros(1, np.int32)]
    line, total = first_line, 0
    for block in _blocks(file, opening):
        block_values, block_counts = _read_block(block, kinds, spelled, line)
        values.append(block_values)
        counts.append(block_counts)
        line, total = line + len(block_counts), total + len(block_values)
        if max(line, total) > MAX_INDEX:
            raise InputError(f"it holds more than {MAX_INDEX:,} numbers or lines")
    per_line = np.concatenate(counts)
    comments = np.flatnonzero(per_line < 0)
    starts = np.cumsum(np.delete(per_line, comments), dtype=np.int32)
    return Lines(
        np.concatenate(values), starts, first_line, comments - 1 - np.arange(len(comments))
    )


def _blocks(file: IO[str], opening: str) -> Iterator[bytes]:
    while block := opening + file.read(_BLOCK):
        opening = ""
        text = (block + file.readline()).replace("\N{NO-BREAK SPACE}", " ").encode()
        yield text + (_PADDING[1:] if text.endswith(b"\n") else _PADDING)


def _read_block(block: bytes, kinds: Array, spelled: Array, first_line: int) -> tuple[Array, Array]:
    values, counts = np.empty(len(block) // 2, np.int64), np.empty(len(block), np.int32)
    odd = np.empty((len(block) // 2, 4), np.int64)
    n_values, n_lines, n_odd = _scan(
        np.frombuffer(block, np.uint8), kinds, spelled, values, counts, odd
    )
    values = values[:n_values]
    if n_odd:
        indices, lines, firsts, ends = odd[:n_odd].T.tolist()
        numbers = [
            _number(block[first:end], first_line + line)
            for line, first, end in zip(lines, firsts, ends, strict=True)
        ]
        if float in map(type, numbers):
            values = values.astype(np.float64)
        values[indices] = numbers
    if values.dtype.kind == "i" and max(values.max(initial=0), -values.min(initial=0)) < 2**31:
        return values.astype(np.int32), counts[:n_lines].copy()
    return values.copy(), counts[:n_lines].copy()


def _number(token: bytes, line: int) -> int | float:
    try:
        number = float(token)
    except ValueError:
        number = np.nan
    if number - number != 0 or b"_" in token:
        hint = "; separate numbers with spaces, and write 1.5, not 1,5" if b"," in token else ""
        raise InputError(f"line {line}: {shown(token.decode())} is not a finite number{hint}")
    if not token.lstrip(b"+-").isdigit():
        return number
    if abs(number) > 2**63 or abs(int(token.lstrip(b"+-0") or 0)) >= 2**63:
        raise InputError(f"line {line}: {shown(token.decode())} does not fit in 64 bits")
    return int(token)


@kernel(inline=True)
def _leading_digits(text: Array, at: int) -> tuple[int, int]:
    """The value and length of up to eight digits, all converted at once."""
    digits = load_word(text, at) ^ ord("0") * _ALL_BYTES
    above_nine = (digits & 0x0F * _ALL_BYTES) + 0x06 * _ALL_BYTES
    length = lowest_bit((digits | above_nine) & ~(0x0F * _ALL_BYTES)) >> 3
    digits = digits << 32 - 4 * length << 32 - 4 * length
    pairs = (digits * 10 + shift_right(digits, 8)) & 0x00FF00FF00FF00FF
    fours = shift_right(multiply(pairs, 100 << 16 | 1)[1], 16) & 0x0000FFFF0000FFFF
    return shift_right(multiply(fours, 10000 << 32 | 1)[1], 32), length


@kernel
def _scan(
    text: Array, kinds: Array, spelled: Array, values: Array, counts: Array, odd: Array
) -> tuple[int, ...]:
    """Convert the plain integers, and list the other tokens in `odd`. Comments count -1."""
    at = n_values = n_lines = n_odd = line_start = 0
    while at < len(text) - 8:
        value, length = _leading_digits(text, at)
        kind = kinds[text[at + length]]
        if length > 0 and kind != _OTHER:  # nearly always
            values[n_values] = value
            n_values += 1
            at += length
        elif spelled[text[at]] and kinds[text[at + 1]] != _OTHER:
            values[n_values], kind = spelled[text[at]], kinds[text[at + 1]]
            n_values, at = n_values + 1, at + 1
        elif kind == _OTHER:
            first, negative = at, text[at] == ord("-")
            at += negative
            value = 0
            while ord("0") <= text[at] <= ord("9") and at - first < _MAX_DIGITS:
                value = 10 * value + (text[at] & 15)
                at += 1
            if kinds[text[at]] == _OTHER or at == first + negative:
                while kinds[text[at]] == _OTHER:
                    at += 1
                odd[n_odd, 0], odd[n_odd, 1] = n_values, n_lines
                odd[n_odd, 2], odd[n_odd, 3] = first, at
                n_odd += 1
            values[n_values] = -value if negative else value
            n_values += 1
            kind = kinds[text[at]]
        if kind >= _NEWLINE:
            is_comment = kind == _COMMENT and n_values == line_start
            while text[at] != ord("\n"):
                at += 1
            counts[n_lines] = -1 if is_comment else n_values - line_start
            n_lines, line_start = n_lines + 1, n_values
        at += 1
    return n_values, n_lines, n_odd


def write_lines(file: IO[bytes], values: Array, starts: Array | None = None) -> None:
    """Write integers, one to a line or with line i holding values[starts[i] : starts[i + 1]]."""
    n_lines = len(values) if starts is None else len(starts) - 1
    for first in range(0, n_lines, 2**16):
        end = min(n_lines, first + 2**16)
        cuts = np.arange(first, end + 1) if starts is None else starts[first : end + 1]
        block = values[cuts[0] : cuts[-1]].astype(np.int64)
        text = np.empty(21 * len(block) + len(cuts), np.uint8)
        file.write(text[: _format(block, np.diff(cuts).astype(np.int64), text)].tobytes())


@kernel
def _format(values: Array, counts: Array, text: Array) -> int:
    at = index = 0
    for count in counts:
        for _ in range(count):
            value = abs(values[index])
            text[at] = ord("-")
            at += values[index] < 0
            rest = value
            while rest >= 10:
                rest, at = rest // 10, at + 1
            place = at
            while value >= 10:
                text[place] = ord("0") + value % 10
                value, place = value // 10, place - 1
            text[place], text[at + 1] = ord("0") + value, ord(" ")
            at, index = at + 2, index + 1
        at -= count > 0
        text[at] = ord("\n")
        at += 1
    return at
