"""`populace evaluate`"""

from pathlib import Path
from typing import Annotated

import typer

import populace
from populace.cli import options
from populace.cli.console import announcing_compilation, report
from populace.cli.partition import quality


def evaluate(
    file: Annotated[Path, typer.Argument(help="The graph.")],
    parts: Annotated[Path, typer.Argument(help="Each vertex's part, from 0, a line each.")],
    k: Annotated[
        int | None, typer.Option(help="The number of parts, if the last are empty.")
    ] = None,
    format: options.Format = None,
    json: options.Json = False,
) -> None:
    """Measure a partition, whoever made it."""
    from populace.formats.assignments import read_assignment

    with announcing_compilation():
        graph = populace.read_graph(file, format)
        evaluation = populace.evaluate(graph, read_assignment(parts, graph.n_vertices), k)
    report(quality(graph, evaluation), json)
