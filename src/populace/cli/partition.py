"""`populace partition`"""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

import populace
from populace.cli import options
from populace.cli.console import announcing_compilation, report, with_progress
from populace.formats.files import Output


def partition(
    file: Annotated[Path, typer.Argument(help="A METIS graph, possibly compressed.")],
    k: Annotated[int, typer.Argument(help="The number of parts.")],
    imbalance: Annotated[float, typer.Option(help="0.03 lets a part be 3% too heavy.")] = 0.03,
    preset: Annotated[str, typer.Option(help="fast, default or strong.")] = "default",
    method: Annotated[
        str,
        typer.Option(
            help="auto, culture, replicator, spectral, spectral-kl or multilevel-spectral."
        ),
    ] = "auto",
    weights: Annotated[
        str, typer.Option(help="Edges weigh their values, their abs, or 1 (pattern).")
    ] = "values",
    initial: Annotated[Path | None, typer.Option(help="A partition to improve.")] = None,
    omega: Annotated[float | None, typer.Option(help="Replicators: over-relaxation.")] = None,
    generations: options.Generations = None,
    starts: options.Starts = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="[default: FILE.part.K]")
    ] = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    time_limit: options.TimeLimit = None,
    format: options.Format = None,
    json: options.Json = False,
) -> None:
    """Split a graph into K balanced parts, and write each vertex's part on a line."""
    from populace.formats.assignments import read_assignment
    from populace.formats.numbers import write_lines

    chosen = options.settings_for(
        method,
        "replicator",
        populace.Replicator,
        omega=omega,
        generations=generations,
        starts=starts,
    )
    destination = Output(output or f"{file}.part.{k}", source=file)
    with announcing_compilation():
        graph = populace.read_graph(file, format)
        start = None if initial is None else read_assignment(initial, graph.n_vertices)
        result = with_progress(
            partial(
                populace.partition,
                graph,
                k,
                imbalance,
                preset=preset,
                method=chosen,
                weights=weights,
                initial=start,
                seed=seed,
                threads=threads,
                time_limit=time_limit,
            )
        )
        with destination.writing() as sink:
            write_lines(sink, result.parts)
    run = {"seconds": result.seconds, "seed": result.seed, "stop": result.stop}
    details = {"stats": result.stats} if json else {}
    report({**quality(graph, result), **run, "output": str(destination.path), **details}, json)


def quality(graph: "populace.Graph", evaluation: "populace.Evaluation") -> dict[str, Any]:
    measures = ("cut", "part_weights", "imbalance", "volume", "boundary_size")
    sizes = {"vertices": graph.n_vertices, "edges": graph.n_edges}
    return sizes | {name: getattr(evaluation, name) for name in measures}
