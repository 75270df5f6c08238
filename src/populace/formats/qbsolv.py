"""qbsolv QUBOs: `p qubo topology variables diagonals couplers`, then `i j value`, from 0."""

import re
from typing import IO

from populace.formats.headers import program_line
from populace.formats.numbers import read_lines
from populace.formats.triples import Rows
from populace.problems.coefficients import Terms

PROGRAM_LINE = re.compile(r"\s*p[\s,;]+qubo\b[\s,;]*[^\s,;]*", re.IGNORECASE)


def read_qbsolv(file: IO[str]) -> Terms:
    expected = "`p qubo 0 variables diagonals couplers`"
    (n, diagonals, couplers), line, separators = program_line(file, PROGRAM_LINE, expected, 3)
    rows = Rows(read_lines(file, line + 1, "cC#%", separators))
    terms = rows.terms(0, diagonals + couplers, n, base=0)
    rows.end(diagonals + couplers)
    return terms
