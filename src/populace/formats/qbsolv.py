"""qbsolv QUBOs: `p qubo topology variables diagonals couplers`, then `i j value`, from 0."""

import re
from typing import IO

from populace.errors import InputError
from populace.formats.files import shown
from populace.formats.numbers import read_lines, separators_in
from populace.formats.triples import Rows
from populace.problems.coefficients import Terms

PROGRAM_LINE = re.compile(r"\s*p[\s,;]+qubo\b", re.IGNORECASE)


def read_qbsolv(file: IO[str]) -> Terms:
    expected = "`p qubo 0 variables diagonals couplers`"
    lines = enumerate(iter(file.readline, ""), 1)
    line, text = next(((n, text) for n, text in lines if PROGRAM_LINE.match(text)), (0, ""))
    if not text:
        raise InputError(f"expected a line {expected}, but there is none")
    sizes = re.findall(r"[^\s,;]+", text)[3:]
    if len(sizes) != 3 or not all(re.fullmatch("[0-9]{1,18}", size) for size in sizes):
        raise InputError(f"line {line}: expected {expected}, found {shown(text.strip())}")
    n, diagonals, couplers = map(int, sizes)
    rows = Rows(read_lines(file, line + 1, "cC#%", separators_in(text)))
    terms = rows.terms(0, diagonals + couplers, n, base=0)
    rows.end(diagonals + couplers)
    return terms
