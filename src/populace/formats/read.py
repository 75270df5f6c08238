"""The public readers, which choose a format."""

import io
import re
from typing import IO, Any

from populace.errors import InputError, one_of
from populace.formats import cnf, dimacs
from populace.formats.bqp import read_biqmac, read_orlib
from populace.formats.files import PathLike, reading, suffix_of
from populace.formats.gset import read_gset
from populace.formats.metis import read_metis
from populace.formats.numbers import first_numbers, read_lines, separators_in
from populace.formats.patterns import read_csv, read_npy
from populace.formats.qbsolv import PROGRAM_LINE, read_qbsolv
from populace.formats.triples import Rows
from populace.graphs.graph import Graph
from populace.problems.base import Problem
from populace.problems.max_clique import MaxClique
from populace.problems.maxcut import MaxCut
from populace.problems.qubo import QUBO

GRAPH_FORMATS = ("metis", "dimacs")
KINDS = ("maxcut", "qubo", "clique", "independent", "maxsat", "perceptron")
_GRAPH_KINDS = ("maxcut", "clique", "independent")
# The kinds of problem that each format can hold, the usual one first.
PROBLEM_FORMATS = {
    "gset": ("maxcut",),
    "metis": _GRAPH_KINDS,
    "dimacs": ("clique", "independent", "maxcut"),
    "qbsolv": ("qubo",),
    "orlib": ("qubo",),
    "biqmac": ("qubo",),
    "cnf": ("maxsat",),
    "wcnf": ("maxsat",),
    "csv": ("perceptron",),
    "npy": ("perceptron",),
}
_PROBLEM_SUFFIXES = {
    ".gset": "gset",
    ".rudy": "gset",
    ".mc": "gset",
    ".graph": "metis",
    ".metis": "metis",
    ".clq": "dimacs",
    ".col": "dimacs",
    ".cnf": "cnf",
    ".wcnf": "wcnf",
    ".qubo": "qbsolv",
    ".bqp": "orlib",
    ".sparse": "biqmac",
    ".csv": "csv",
    ".tsv": "csv",
    ".npy": "npy",
}
_COMMENT = "#%"
# These can look like a METIS file and mean something else.
_OTHER_GRAPH_SUFFIXES = (".chaco", ".grf", ".mesh", ".mtx", ".edges", ".gset")


def read_graph(path: PathLike, format: str | None = None) -> Graph:
    """Read a METIS graph file, which may be compressed (.gz, .xz or .bz2)."""
    with reading(path) as file:
        if format is not None:
            format = one_of("format", format, GRAPH_FORMATS)
        elif suffix_of(path) in (".clq", ".col"):
            format = "dimacs"
        elif suffix_of(path) in _OTHER_GRAPH_SUFFIXES:
            raise InputError(
                f"{suffix_of(path)} files are not supported; if it is a METIS graph, "
                "set the format to metis"
            )
        return dimacs.read_dimacs(file) if format == "dimacs" else read_metis(file)


def read_problem(
    path: PathLike,
    kind: str | None = None,
    format: str | None = None,
    *,
    instance: int | None = None,
    maximize: bool | None = None,
) -> Problem:
    """Read a problem for `solve`. The file may be compressed (.gz, .xz or .bz2).

    `kind` ("maxcut", "qubo" or "perceptron") or `format` is needed only where the file leaves it
    open. `instance` picks a problem, from 1, in an OR-Library file that holds several. A QUBO is
    maximised or minimised as its format has it, unless `maximize` says otherwise.
    """
    kind = None if kind is None else one_of("kind", kind, KINDS)
    if format is None:
        with reading(path) as file:
            format = _format_of(file, suffix_of(path), kind)
    format = one_of("format", format, PROBLEM_FORMATS)
    with reading(path, binary=format == "npy") as file:
        kinds = PROBLEM_FORMATS[format]
        if kind not in (None, *kinds):
            raise InputError(f"a {format} file holds a {' or '.join(kinds)} problem, not {kind}")
        if instance is not None and format != "orlib":
            raise InputError("instance applies only to OR-Library files")
        if maximize is not None and "qubo" not in kinds:
            raise InputError("only a QUBO can be told to maximize or minimize")
        return _read(
            file,
            format,
            kind or kinds[0],
            instance,
            format == "orlib" if maximize is None else maximize,
        )


def _read(file: IO[Any], format: str, kind: str, instance: int | None, maximize: bool) -> Problem:
    if format in ("csv", "npy"):
        return read_npy(file) if format == "npy" else read_csv(file)
    if format in GRAPH_FORMATS:
        graph = read_metis(file) if format == "metis" else dimacs.read_dimacs(file)
        return MaxCut(graph) if kind == "maxcut" else MaxClique(graph, independent=kind != "clique")
    if kind == "maxsat":
        return cnf.read_cnf(file, weighted=format == "wcnf")
    if format == "qbsolv":
        return QUBO(read_qbsolv(file), maximize=maximize)
    header, line = first_numbers(file, _COMMENT)
    opening = header + "\n"
    if header.isdigit():  # one number shows no separator, so look at the next line too
        opening += file.readline()
    rows = Rows(read_lines(file, line, _COMMENT, separators_in(opening), opening))
    if format == "gset":
        return read_gset(rows)
    terms = read_orlib(rows, instance) if format == "orlib" else read_biqmac(rows)
    return QUBO(terms, maximize=maximize)


def _format_of(file: IO[str], suffix: str, kind: str | None) -> str:
    """By name if that settles it, and otherwise by the opening lines."""
    named = _PROBLEM_SUFFIXES.get(suffix)
    if named and named not in ("csv", "metis") and kind in (None, *PROBLEM_FORMATS[named]):
        return named
    if kind == "perceptron":
        return "csv"
    opening = file.read(2**20)
    if any(map(PROGRAM_LINE.match, opening.splitlines())):
        return "qbsolv"
    if any(map(dimacs.PROGRAM_LINE.match, opening.splitlines())):
        return "dimacs"
    if header := cnf.PROGRAM_LINE.search(opening):
        return "wcnf" if header[1] else "cnf"
    if kind == "maxsat":
        return "wcnf" if re.search(r"(?im)^h\s", opening) else "cnf"
    text = io.StringIO(opening)
    first, second = (
        len(re.findall(r"[^\s,;|]+", first_numbers(text, _COMMENT)[0])) for _ in range(2)
    )
    if named == "metis":
        if kind in _GRAPH_KINDS:
            return "metis"
    elif first == 1 and second == 2:
        return "orlib"
    elif kind is not None:
        return "gset" if kind == "maxcut" else "biqmac"
    elif first == 2 and second == 3:
        raise InputError(
            "this could be a Gset graph or a Biq Mac QUBO; set the kind (--kind) to maxcut or qubo"
        )
    elif named == "csv" or first == second > 3 or not first:
        return "csv"
    raise InputError(f"cannot tell what problem this is; set the kind (--kind): {', '.join(KINDS)}")
