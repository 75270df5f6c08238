"""The awkward inputs in tests/cases, whose optima were found by enumeration."""

import csv
import re

import pytest
from oracles import CASES, check_partition

from populace import InputError, partition, read_graph, read_problem, solve

with (CASES / "EXPECTED.tsv").open(encoding="utf-8") as table:
    ROWS = list(csv.DictReader(table, delimiter="\t"))

PARTITIONS = [
    row
    for row in ROWS
    if row["file"].endswith(".graph")
    and re.fullmatch(r"partition k=\d+ imbalance=\S+", row["job"])
    and row["file"] != "two_constraints.graph"
]
CAUSES = {
    "path_of_three.graph": r"more parts \(4\) than vertices \(3\)",
    "heavy_vertex.graph": "vertex 3 .* weighs 115, above the cap 103",
    "tight_packing.graph": "packs the vertex weights into 4 parts of cap 7: none exists",
    "one_sided_edge.graph": "vertex 1 lists 3 but 3 does not list 1",
    "header_counts_both_directions.graph": "says 14 edges, but the file has 7",
    "zero_based.graph": "line 3: neighbour 0",
    "truncated.graph": "after 4 of 6 vertex lines",
}


def settings_of(text):
    return {name: float(value) for name, value in re.findall(r"(\w+)=([\d.]+)", text)}


@pytest.mark.parametrize("row", PARTITIONS, ids=lambda row: f"{row['file']} {row['job']}")
def test_partition(row):
    job = settings_of(row["job"])
    k, imbalance = int(job["k"]), job["imbalance"]
    if row["expected"].startswith("error"):
        with pytest.raises(InputError, match=CAUSES[row["file"]]):
            partition(read_graph(CASES / row["file"]), k, imbalance)
        return
    graph, expected = read_graph(CASES / row["file"]), settings_of(row["expected"])
    assert (graph.n_vertices, graph.n_edges) == (expected["nodes"], expected["edges"])
    result = partition(graph, k, imbalance, preset="strong")
    check_partition(graph, result, k, imbalance)
    assert (result.cut, result.stop) == (expected["optimum"], "optimal")


@pytest.mark.parametrize(
    "row",
    [row for row in ROWS if not row["job"].startswith("partition")],
    ids=lambda row: row["file"],
)
def test_solve(row):
    expected = settings_of(row["expected"])
    for kind in (None, row["job"])[row["job"] == "maxcut" and row["file"].endswith(".clq") :]:
        result = solve(read_problem(CASES / row["file"], kind))
        assert (len(result.x), result.value) == (expected["nodes"], expected["optimum"])
