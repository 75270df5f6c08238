"""What commands write, and what they must leave alone."""

import subprocess
import sys
from pathlib import Path

import meshio
import numpy as np
import pytest


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("partition grid.graph 2 --fixed kept -o kept", "different files"),
        ("partition grid.graph 2 --coordinates kept --plot a.png -o kept", "different files"),
        ("partition grid.graph 2 -o a.png --plot a.png", "different files"),
        ("solve set.csv --method culture --topology grid.graph -o grid.graph", "different files"),
        ("solve set.csv --method culture --plot a.png --plot-lattice a.png", "different files"),
        ("solve set.csv --method culture --topology rnig", "lattice, ring"),
        ("partition -objtype=vol grid.graph 2", "--objective"),
        ("partition grid.graph 2 -o folder/", "not a folder"),
        ("partition grid.graph 2 -o parts.npy", "plain list"),
        ("generate grid 3 3 -o grid.csv", "METIS"),
        ("study nk --size 6 --store nowhere/a.sqlite", "no such folder"),
    ],
)
def test_refusals_change_nothing(command, line, cause):
    Path("kept").write_text("0\n" * 120)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert cause in command(line, 2)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_study_keeps_tables_and_stores(command):
    study = "study perceptron --size 5 --side 2 --instances 2"
    command(f"{study} --store a.sqlite --csv a.tsv")
    table = Path("a.tsv").read_text()
    assert table.startswith("size\tmethod")
    command(f"{study} --time-limit 0 --csv a.tsv")
    assert Path("a.tsv").read_text() == table
    assert "database" in command(f"{study} --csv a.sqlite", 2)


@pytest.mark.parametrize("nodal", ["", " --nodal"])
def test_a_written_mesh_is_read_back(command, nodal):
    triangles = np.arange(20)[:, None] + np.arange(3)
    cells = [("line", [[0, 1]]), ("triangle", triangles)]
    meshio.write("a.vtu", meshio.Mesh(np.random.default_rng(0).random((22, 3)), cells))
    made = command(f"partition a.vtu 3 --json{nodal}")
    assert command(f"evaluate a.vtu a.vtu.part.3.vtu --json{nodal}").items() <= made.items()


@pytest.mark.process
@pytest.mark.skipif(sys.platform == "win32", reason="there is no /dev/stdout")
def test_standard_streams(command):
    partition = [sys.executable, "-m", "populace", "partition", "--preset", "fast"]
    graph = Path("grid.graph").read_text()
    piped = subprocess.run([*partition, "-", "2"], input=graph, text=True, capture_output=True)
    assert sorted(set(piped.stdout.split())) == ["0", "1"]
    assert "cut" in piped.stderr
    Path("log").write_text("kept\n")
    with Path("log").open("a") as log:
        subprocess.run([*partition, "grid.graph", "2", "-o", "/dev/stdout"], stdout=log, check=True)
    assert Path("log").read_text().startswith(f"kept\n{piped.stdout}vertices")
