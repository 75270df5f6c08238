import itertools

import meshio
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import edges_of
from scipy.spatial import Delaunay

from populace import InputError, Mesh, read_graph
from populace.cli import run


def pairs_of(graph):
    return {(u, v) for u, v, _ in edges_of(graph)}


@given(
    st.lists(st.lists(st.integers(0, 9), min_size=1, max_size=5), min_size=1, max_size=9),
    st.integers(1, 4),
)
def test_both_graphs_follow_their_definitions(elements, ncommon):
    mesh, sets = Mesh(elements), list(map(set, elements))
    assert pairs_of(mesh.dual_graph(ncommon)) == {
        (i, j)
        for (i, a), (j, b) in itertools.combinations(enumerate(sets), 2)
        if len(a & b) >= max(1, min(ncommon, len(a) - 1, len(b) - 1))
    }
    assert pairs_of(mesh.nodal_graph()) == {
        p for s in sets for p in itertools.combinations(sorted(s), 2)
    }


@pytest.mark.parametrize("dimensions", [2, 3])
def test_faces_are_the_default(dimensions):
    cells = Delaunay(np.random.default_rng(0).random((60, dimensions)))
    assert Mesh(cells.simplices).dual_graph().n_edges == (cells.neighbors >= 0).sum() // 2
    nodes = np.arange(5**dimensions).reshape((5,) * dimensions)
    boxes = np.lib.stride_tricks.sliding_window_view(nodes, (2,) * dimensions)
    graph = Mesh(boxes.reshape(-1, 2**dimensions)).dual_graph()
    assert graph.n_edges == dimensions * 3 * 4 ** (dimensions - 1)


@pytest.mark.parametrize(
    ("name", "format"), [("a.msh", "gmsh22"), ("a.vtk", "vtk"), ("a.mesh", "medit")]
)
@pytest.mark.parametrize("nodal", [[], ["--nodal"]])
def test_parts_come_back_as_cell_data(tmp_path, name, format, nodal):
    cells = Delaunay(np.random.default_rng(0).random((80, 2)))
    points = np.pad(cells.points, ((0, 0), (0, 1)))
    meshio.write_points_cells(
        tmp_path / name,
        points,
        [("line", cells.convex_hull), ("triangle", cells.simplices)],
        file_format=format,
    )
    assert run(["partition", str(tmp_path / name), "3", *nodal]) == 0
    written = meshio.read(tmp_path / f"{name}.part.3.vtu")
    parts = written.point_data["part"] if nodal else written.cell_data["part"][1]
    assert len(parts) == (80 if nodal else len(cells.simplices))
    assert np.bincount(parts).max() <= 1.03 * np.ceil(len(parts) / 3)


def test_a_metis_mesh_gives_both_of_mpmetis_files(tmp_path):
    (tmp_path / "a.mesh").write_text("2 1\n5 1 2 3\n5 2 3 4\n")
    assert run(["partition", str(tmp_path / "a.mesh"), "2"]) == 0
    assert [len((tmp_path / f"a.mesh.{kind}part.2").read_text().split()) for kind in "en"] == [2, 4]


def test_a_damaged_file_is_an_input_error(tmp_path, capsys):
    (tmp_path / "a.msh").write_text("nonsense")
    with pytest.raises(InputError, match=r"a\.msh: meshio cannot"):
        read_graph(tmp_path / "a.msh")
    assert capsys.readouterr() == ("", "")
