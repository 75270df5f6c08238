"""Matrix Market files, read by SciPy once it is known that it will not misread them."""

import io
import re
from typing import IO, Any

import numpy as np

from populace.arrays import Array
from populace.errors import InputError
from populace.formats.files import shown
from populace.graphs.pairs import check_order
from populace.jit import kernel

BANNER = re.compile(r"^[ \t]*%%?MatrixMarket[ \t]+(.*)", re.IGNORECASE | re.MULTILINE)
_SIZES = re.compile(r"^[ \t]*([^%\s].*)", re.MULTILINE)
_KINDS = re.compile(
    r"matrix (coordinate|array) (real|double|integer|complex|pattern) "
    r"(general|symmetric|skew-symmetric|hermitian)"
)
# A number's grammar: for each kind of character, the states that it leads from and to.
_GAP, _SIGN, _WHOLE, _POINT, _FRACTION, _E, _E_SIGN, _EXPONENT, _BAD = range(9)
_NEXT = np.full((9, 256), _BAD, np.uint8)
for _marks, _steps in {
    b"0123456789": {
        _GAP: _WHOLE,
        _SIGN: _WHOLE,
        _WHOLE: _WHOLE,
        _POINT: _FRACTION,
        _FRACTION: _FRACTION,
        _E: _EXPONENT,
        _E_SIGN: _EXPONENT,
        _EXPONENT: _EXPONENT,
    },
    b"-": {_GAP: _SIGN, _E: _E_SIGN},
    b".": {_GAP: _POINT, _SIGN: _POINT, _WHOLE: _FRACTION},
    b"eE": {_WHOLE: _E, _FRACTION: _E},
    b"+": {_E: _E_SIGN},
}.items():
    _NEXT[np.ix_(list(_steps), list(_marks))] = np.array([*_steps.values()])[:, None]


def read_matrix(file: IO[str]) -> Any:
    """A square matrix, sparse or dense."""
    from scipy.io import mmread

    text = file.read()
    banner = BANNER.search(text)
    kinds = banner and _KINDS.fullmatch(" ".join(banner[1].lower().split()))
    sizes = banner and _SIZES.search(text, banner.end())
    if not (kinds and sizes) or kinds.group(1, 2) == ("array", "pattern"):
        raise InputError(
            "expected a line such as `%%MatrixMarket matrix coordinate real general`, "
            "and then the sizes"
        )
    line, sparse = text.count("\n", 0, sizes.start()) + 1, kinds[1] == "coordinate"
    if not re.fullmatch(
        r"\d{1,18}\s+\d{1,18}" + r"\s+\d{1,18}" * sparse + r"\s*", sizes[1], re.ASCII
    ):
        raise InputError(
            f"line {line}: expected `rows columns{' entries' * sparse}`, found {shown(sizes[1])}"
        )
    n, columns, *entries = map(int, sizes[1].split())
    if n != columns:
        raise InputError(f"line {line}: matrix is {n} x {columns}, not square")
    body = text[sizes.end() :] + "\n"
    body = re.sub(r"%.*", "", body) if "%" in body else body
    body = (
        re.sub(r"(?<![eE])\+(?=[\d.])", "", body)
        if "+" in body and (" +" in body or "\n+" in body)
        else body
    )
    triangle = n * (n + 1 - 2 * (kinds[3] == "skew-symmetric")) // 2
    count = entries[0] if sparse else n * n if kinds[3] == "general" else triangle
    data = body.encode()
    _check_entries(data, line, count, kinds[2], sparse)
    check_order(n, 2 * count)
    if count == 0:
        from scipy.sparse import coo_array

        return coo_array((n, n))
    clean = f"%%MatrixMarket {kinds[0].replace('double', 'real')}\n{sizes[1]}"
    try:
        return mmread(io.BytesIO(clean.encode() + data), spmatrix=False)
    except (ValueError, OverflowError) as error:
        cause = re.sub(r"^Line (\d+)", lambda found: f"line {int(found[1]) + line - 2}", str(error))
        raise InputError(cause) from error


def _check_entries(body: bytes, line: int, count: int, field: str, sparse: bool) -> None:
    """SciPy reads as much of a number as it understands, so 1,5 would be 1."""
    width = 2 * sparse + {"pattern": 0, "complex": 2}.get(field, 1)
    whole = width if field == "integer" else 2 * sparse
    lines, stuck = _count_entries(np.frombuffer(body, np.uint8), _NEXT, width, whole)
    if stuck >= 0:
        found = body[body.rfind(b"\n", 0, stuck) + 1 : body.index(b"\n", stuck)].decode().strip()
        line += body.count(b"\n", 0, stuck)
        raise InputError(
            f"line {line}: expected {'row, column and ' * sparse}{field} entry, "
            f"separated by spaces and with no decimal commas, but found {shown(found)}"
        )
    if lines != count:
        raise InputError(
            f"line {line}: the header promises {count:,} entries, but the file has {lines:,}"
        )


@kernel
def _count_entries(text: Array, following: Array, width: int, whole: int) -> tuple[int, int]:
    """Lines of `width` numbers, the first `whole` being whole. Also where one is not, or -1."""
    state, column, lines = _GAP, 0, 0
    for at, byte in enumerate(text):
        if byte != ord(" ") and byte != ord("\t") and byte != ord("\n"):
            state = following[state, byte]
            continue
        if state != _GAP:
            if state != _WHOLE and (column < whole or state not in (_FRACTION, _EXPONENT)):
                return lines, at
            state, column = _GAP, column + 1
        if byte == ord("\n") and column:
            if column != width:
                return lines, at
            column, lines = 0, lines + 1
    return lines, -1
