"""Matrix Market files, read by SciPy once it is known that it will not misread them."""

import io
import re
from typing import IO, Any

from populace.errors import InputError
from populace.formats.files import shown
from populace.graphs.pairs import check_order

BANNER = re.compile(r"^[ \t]*%%?MatrixMarket[ \t]+(.*)", re.IGNORECASE | re.MULTILINE)
_SIZES = re.compile(r"^[ \t]*([^%\s].*)", re.MULTILINE)
_KINDS = re.compile(
    r"matrix (coordinate|array) (real|double|integer|complex|pattern) "
    r"(general|symmetric|skew-symmetric|hermitian)"
)
_NUMBER = r"[ \t]++-?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?+"
_VALUES = {"pattern": "", "integer": r"[ \t]++-?\d++", "complex": 2 * _NUMBER}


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
    body = re.sub(r"(?<![eE])\+(?=[\d.])", "", body) if " +" in body or "\n+" in body else body
    triangle = n * (n + 1 - 2 * (kinds[3] == "skew-symmetric")) // 2
    count = entries[0] if sparse else n * n if kinds[3] == "general" else triangle
    _check_entries(body, line, count, kinds[2], sparse)
    check_order(n, 2 * count)
    if count == 0:
        from scipy.sparse import coo_array

        return coo_array((n, n))
    clean = f"%%MatrixMarket {kinds[0].replace('double', 'real')}\n{sizes[1]}{body}"
    try:
        return mmread(io.BytesIO(clean.encode()), spmatrix=False)
    except (ValueError, OverflowError) as error:
        cause = re.sub(r"^Line (\d+)", lambda found: f"line {int(found[1]) + line - 2}", str(error))
        raise InputError(cause) from error


def _check_entries(body: str, line: int, count: int, field: str, sparse: bool) -> None:
    """SciPy reads as much of a number as it understands, so 1,5 would be 1."""
    entry = r"[ \t]++\d++[ \t]++\d++" * sparse + _VALUES.get(field, _NUMBER)
    entry = entry.replace("++", "*+", 1)
    end = re.match(rf"(?:(?:{entry})?+[ \t]*+\n)*+", body, re.ASCII).end()  # type: ignore[union-attr]
    if end < len(body):
        found, layout = body[end : body.index("\n", end)].strip(), "row, column and " * sparse
        raise InputError(
            f"line {line + body.count(chr(10), 0, end)}: expected {layout}{field} entry, "
            "separated by "
            f"spaces and with no decimal commas, but found {shown(found)}"
        )
    lines = body.count("\n") - len(re.findall(r"\n(?=[ \t]*\n)", body)) - 1
    if lines != count:
        raise InputError(
            f"line {line}: the header promises {count:,} entries, but the file has {lines:,}"
        )
