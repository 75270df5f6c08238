"""The public reader of problems, which chooses a format."""

import io
import re
from typing import IO, Any

from populace.errors import InputError, one_of
from populace.formats import cnf, qbsolv
from populace.formats.bqp import read_biqmac, read_orlib
from populace.formats.files import PathLike, opening_of, reading, suffix_of
from populace.formats.headers import first_numbers
from populace.formats.matrix_market import read_matrix
from populace.formats.patterns import read_csv, read_npy
from populace.formats.read_graph import SUFFIXES, format_of, marked_format, named_format, read_graph
from populace.formats.squares import read_square
from populace.formats.triples import read_rows
from populace.graphs.columns import named_ends
from populace.problems.base import Problem
from populace.problems.coefficients import terms_of
from populace.problems.max_clique import MaxClique
from populace.problems.maxcut import MaxCut
from populace.problems.qubo import QUBO

_GRAPH_KINDS = ("maxcut", "clique", "independent")
KINDS = (*_GRAPH_KINDS, "qubo", "maxsat", "perceptron")
# The kinds of problem that each format can hold, and then the one that it usually does.
_FORMATS: dict[str, tuple[tuple[str, ...], str | None]] = {
    **dict.fromkeys(SUFFIXES, (_GRAPH_KINDS, None)),
    "gset": (_GRAPH_KINDS, "maxcut"),
    "dimacs": (_GRAPH_KINDS, "clique"),
    **dict.fromkeys(("mtx", "matrix"), ((*_GRAPH_KINDS, "qubo"), None)),
    **dict.fromkeys(("qbsolv", "orlib", "biqmac"), (("qubo",), "qubo")),
    **dict.fromkeys(("cnf", "wcnf"), (("maxsat",), "maxsat")),
    **dict.fromkeys(("csv", "npy"), (("perceptron",), "perceptron")),
}
_INDEX = r'"?\d+(?:\.0*|\.\d+e\+\d+)?"?[ \t,;|]+'
_TRIPLE = re.compile(rf'^[ \t]*{_INDEX}{_INDEX}"?[-+.\deE]+"?[ \t]*$', re.MULTILINE)
_SUFFIXES = {
    ".qubo": "qbsolv",
    ".bqp": "orlib",
    ".sparse": "biqmac",
    ".cnf": "cnf",
    ".wcnf": "wcnf",
    ".npy": "npy",
}


def read_problem(
    path: PathLike,
    kind: str | None = None,
    format: str | None = None,
    *,
    instance: int | None = None,
    maximize: bool | None = None,
    weights: str | None = None,
    header: bool | None = None,
) -> Problem:
    """Read a problem for `solve`. The file may be compressed (.gz, .xz or .bz2).

    `kind` ("maxcut", "clique", "independent", "qubo", "maxsat" or "perceptron") or `format` is
    needed only where the file leaves it open. `instance` picks a problem, from 1, in an OR-Library
    file that holds several. A QUBO is maximised or minimised as its format has it, unless
    `maximize` says otherwise. A graph is read as by `read_graph`, but a matrix's edges weigh their
    values.
    """
    kind = None if kind is None else one_of("kind", kind, KINDS)
    if format is None:
        format = _format_of(path, kind)
    elif kind is None and isinstance(format, str) and format.lower() == "metis":
        kind = "maxcut"
    format = one_of("format", format, _FORMATS)
    kinds, usual = _FORMATS[format]
    kind = kind or usual
    if kind not in kinds:
        cause = f"not {kind}" if kind else "so set the kind (--kind)"
        raise InputError(f"{path}: a {format} file holds a {' or '.join(kinds)} problem, {cause}")
    if instance is not None and format != "orlib":
        raise InputError("instance applies only to OR-Library files")
    if maximize is not None and kind != "qubo":
        raise InputError("only a QUBO can be told to maximize or minimize")
    if kind in _GRAPH_KINDS:
        weights = weights or ("values" if kind == "maxcut" else "pattern")
        graph = read_graph(path, format, weights=weights, header=header)
        return MaxCut(graph) if kind == "maxcut" else MaxClique(graph, independent=kind != "clique")
    if weights is not None or header is not None:
        raise InputError("weights and header apply only to graphs")
    with reading(path, binary=format == "npy") as file:
        if kind == "qubo":
            return QUBO(
                _coefficients(file, format, instance),
                maximize=format == "orlib" if maximize is None else maximize,
            )
        if kind == "maxsat":
            return cnf.read_cnf(file, weighted=format == "wcnf")
        return read_npy(file) if format == "npy" else read_csv(file)


def _coefficients(file: IO[str], format: str, instance: int | None) -> Any:
    if format == "matrix":
        labels, table = read_square(file)
        terms = terms_of("the matrix", table, "weight")
        return terms._replace(labels=labels or terms.labels)
    if format in ("qbsolv", "mtx"):
        return read_matrix(file) if format == "mtx" else qbsolv.read_qbsolv(file)
    return (
        read_orlib(read_rows(file), instance) if format == "orlib" else read_biqmac(read_rows(file))
    )


def _format_of(path: PathLike, kind: str | None) -> str:
    """By name if that settles it, and otherwise by the opening lines."""
    opening, suffix = opening_of(path), suffix_of(path)
    named, table = _SUFFIXES.get(suffix) or named_format(path), suffix in (".csv", ".tsv")
    if named and not table and suffix != ".dimacs" and kind in (None, *_FORMATS[named][0]):
        return format_of(path, None) if named == "mesh" else named
    if kind == "perceptron":
        return "csv"
    if any(map(qbsolv.PROGRAM_LINE.match, opening.splitlines())):
        return "qbsolv"
    if found := cnf.PROGRAM_LINE.search(opening):
        return "wcnf" if found[1] else "cnf"
    if marked := marked_format(opening):
        return marked
    if kind == "maxsat":
        return "wcnf" if re.search(r"(?im)^h\s", opening) else "cnf"
    text = io.StringIO(opening)
    first, second = (len(re.findall(r"[^\s,;|]+", first_numbers(text, "#%")[0])) for _ in range(2))
    if first == 1 and second == 2 and kind not in _GRAPH_KINDS:
        return "orlib"
    if kind == "qubo":
        return _qubo_format(path, opening, first, second)
    if kind in _GRAPH_KINDS:
        triples = not opening or (first == 2 and second in (0, 3, 4) and kind == "maxcut")
        return "gset" if triples else format_of(path, None)
    if (first, second) == (2, 3):
        raise InputError(
            f"{path}: this could be a Gset graph or a Biq Mac QUBO; "
            "set the kind (--kind) to maxcut or qubo"
        )
    of_edges = any(named_ends(re.split(r"[\s,;|]+", line)) for line in opening.splitlines()[:1])
    if not of_edges and (table or first == second > 3 or (opening and not first)):
        return "csv"
    raise InputError(
        f"{path}: cannot tell what problem this is; set the kind (--kind): {', '.join(KINDS)}"
    )


def _qubo_format(path: PathLike, opening: str, first: int, second: int) -> str:
    """`first` and `second` count the numbers on the opening lines."""
    if not opening or (first == 2 and second != 2 and not opening.startswith(",")):
        return "biqmac"
    if len(_TRIPLE.findall(opening)) >= 3:
        raise InputError(
            f"{path}: this could be a 3 x 3 matrix or a list of entries; set the format (--format) "
            "to matrix, or open the list with `p qubo 0 variables diagonals couplers`"
        )
    return "matrix"
