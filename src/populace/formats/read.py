"""The public readers, which choose a format."""

from populace.errors import InputError, one_of
from populace.formats.files import PathLike, reading, suffix_of
from populace.graphs.graph import Graph
from populace.problems.base import Problem

GRAPH_FORMATS = ("metis",)
PROBLEM_FORMATS = ("csv", "npy")
KINDS = ("perceptron",)
# These can look like a METIS file and mean something else.
_OTHER_GRAPH_SUFFIXES = (".chaco", ".grf", ".mesh", ".mtx", ".edges", ".gset", ".clq", ".col")


def read_graph(path: PathLike, format: str | None = None) -> Graph:
    """Read a METIS graph file, which may be compressed (.gz, .xz or .bz2)."""
    from populace.formats.metis import read_metis

    with reading(path) as file:
        if format is not None:
            one_of("format", format, GRAPH_FORMATS)
        elif suffix_of(path) in _OTHER_GRAPH_SUFFIXES:
            raise InputError(
                f"{suffix_of(path)} files are not supported; if it is a METIS graph, "
                "set the format to metis"
            )
        return read_metis(file)


def read_problem(path: PathLike, kind: str | None = None, format: str | None = None) -> Problem:
    """Read a perceptron's patterns, a row each with the label last, from CSV or .npy."""
    from populace.formats.patterns import read_csv, read_npy

    if kind is not None:
        one_of("kind", kind, KINDS)
    if format is None:
        format = "npy" if suffix_of(path) == ".npy" else "csv"
    binary = one_of("format", format, PROBLEM_FORMATS) == "npy"
    with reading(path, binary=binary) as file:
        return read_npy(file) if binary else read_csv(file)
