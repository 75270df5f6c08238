"""The manual's pictures."""

from pathlib import Path

from common import np, parser
from PIL import Image
from scipy.spatial import Delaunay

import populace


def save(figure, path):
    figure.savefig(path, dpi=100)
    Image.open(path).convert("RGB").quantize(128).save(path, optimize=True)


if __name__ == "__main__":
    parser(__doc__, data=False).parse_args()
    docs, rng = Path(__file__).parents[1] / "docs", np.random.default_rng(0)
    points = np.argwhere(np.ones((90, 30))) + rng.uniform(-0.3, 0.3, (2700, 2))
    corners = Delaunay(points).simplices
    centres, extents = points[corners].mean(axis=1), np.ptp(points[corners], axis=1).max(axis=1)
    solid = (np.hypot(*(centres - [25, 15]).T) > 8) & (np.hypot(*(centres - [65, 12]).T) > 6)
    used, corners = np.unique(corners[solid & (extents < 2)], return_inverse=True)
    graph = populace.Mesh(corners.reshape(-1, 3)).nodal_graph()
    figure = populace.plots.partition(graph, populace.partition(graph, 16), points[used])
    figure.set_size_inches(9, 3.2)
    save(figure, docs / "partition.png")
    problem = populace.Perceptron.teacher(41, 82)
    save(populace.plots.lattice(problem, populace.Culture(side=30)), docs / "lattice.png")
