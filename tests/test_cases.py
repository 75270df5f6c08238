"""The awkward inputs in tests/cases, whose optima were found by enumeration."""

import csv
import json
import re

import pytest
from oracles import CASES

from populace import read_problem, solve
from populace.cli import run

with (CASES / "EXPECTED.tsv").open(encoding="utf-8") as table:
    ROWS = list(csv.DictReader(table, delimiter="\t"))

PARTITIONS = [row for row in ROWS if row["job"].startswith("partition")]
CAUSES = {
    "path_of_three.graph": r"more parts \(4\) than vertices \(3\)",
    "heavy_vertex.graph": "vertex 3 .* weighs 115, above the cap 103",
    "tight_packing.graph": "packs the vertex weights into 4 parts of cap 7: none exists",
    "one_sided_edge.graph": "vertex 1 lists 3 but 3 does not list 1",
    "header_counts_both_directions.graph": "says 14 edges, but the file has 7",
    "ladder.graph": "fixed to part 0 weigh 7, above the cap 6",
    "star.graph": r"both balanced \(cap 4\) and contiguous: none exists",
    "rectangular.mtx": "3 x 5, not square",
    "zero_based.graph": "line 3: neighbour 0",
    "truncated.graph": "after 4 of 6 vertex lines",
}


def settings_of(text):
    return {name: float(value) for name, value in re.findall(r"(\w+)=([\d.]+)", text)}


@pytest.mark.parametrize("row", PARTITIONS, ids=lambda row: f"{row['file']} {row['job']}")
def test_partition(row, tmp_path, capsys):
    _, k, *settings = row["job"].split()
    command = ["partition", str(CASES / row["file"]), k[2:], "--preset", "strong", "--json"]
    for setting in settings:
        if setting.startswith("fixed"):
            parts = dict(re.findall(r"(\d+):(\d+)", setting))
            (tmp_path / "fixed").write_text(
                "\n".join(parts.get(str(v + 1), "-1") for v in range(12))
            )
            setting = f"fixed={tmp_path / 'fixed'}"
        command.append(f"--{setting}")
    status, printed = run([*command, "-o", str(tmp_path / "parts")]), capsys.readouterr()
    if row["expected"].startswith("error"):
        assert status == 2 and re.search(CAUSES[row["file"]], printed.err)
        return
    result, expected = json.loads(printed.out), settings_of(row["expected"])
    assert (result["vertices"], result["edges"]) == (expected["nodes"], expected["edges"])
    assert (result["cut"], result["stop"]) == (pytest.approx(expected["optimum"]), "optimal")
    assert result["imbalance"] <= settings_of(row["job"])["imbalance"]
    parts = [line.split()[-1] for line in (tmp_path / "parts").read_text("utf-8").splitlines()]
    assert (len(parts), len(set(parts))) == (expected["nodes"], int(k[2:]))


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
