import array

import networkx as nx
import numpy as np
import pytest

from populace import InputError
from populace.interop import pymetis

BARBELL = nx.barbell_graph(4, 0)
MATRIX = nx.to_scipy_sparse_array(BARBELL)
QUADS = [[i, i + 1, i + 6, i + 5] for i in range(4)]


@pytest.mark.parametrize(
    "given",
    [
        {"adjacency": BARBELL},
        {"adjacency": [np.array(list(BARBELL[v])) for v in range(8)]},
        {"adjacency": pymetis.CSRAdjacency(MATRIX.indptr, MATRIX.indices)},
        {"xadj": MATRIX.indptr.tolist(), "adjncy": MATRIX.indices.tolist()},
    ],
)
def test_part_graph(given):
    cuts, parts = pymetis.part_graph(2, **given)
    assert isinstance(parts, array.array) and cuts == 1
    assert sorted([list(parts[:4]), list(parts[4:])]) == [[0] * 4, [1] * 4]
    assert pymetis.part_graph(1, **given) == (0, [0] * 8)


def test_weights_targets_and_options_are_honoured():
    path = [[1], [0, 2], [1, 3], [2]]
    assert (
        pymetis.part_graph(2, path, vweights=[3, 1, 1, 1], eweights=[7, 7, 1, 1, 1, 1]).edge_cuts
        == 7
    )
    assert list(pymetis.part_graph(2, path, tpwgts=[0.75, 0.25]).vertex_part).count(0) == 3
    options = pymetis.Options(seed=3, contig=1)
    options.objtype = pymetis.ObjType.VOL
    assert pymetis.part_graph(2, path, options=options).edge_cuts == 2
    for name in ("minconn", "numbering", "ctype"):
        with pytest.raises(InputError, match=name):
            pymetis.part_graph(2, path, options=pymetis.Options(**{name: 1}))


def test_part_mesh():
    cuts, elements, nodes = pymetis.part_mesh(2, QUADS, gtype=pymetis.GType.DUAL, ncommon=2)
    assert (cuts, len(nodes)) == (1, 10) and elements[0] == elements[1] != elements[2] == elements[
        3
    ]
    nodal = pymetis.part_mesh(2, QUADS)
    assert sum(nodal.vertex_part) == 5 and len(nodal.element_part) == 4
