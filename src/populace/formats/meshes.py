"""METIS meshes, and the meshes of other programs through meshio."""

import contextlib
import io
import shutil
import tempfile
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import ArrayLike

from populace.arrays import Array, exact
from populace.errors import InputError, require
from populace.formats.files import PathLike, reading, shown, suffix_of
from populace.formats.headers import header_numbers
from populace.formats.numbers import read_lines
from populace.formats.output import Output
from populace.formats.triples import Rows
from populace.graphs.mesh import Mesh

MESHIO_SUFFIXES = (
    ".msh",
    ".vtk",
    ".vtu",
    ".inp",
    ".stl",
    ".obj",
    ".off",
    ".ply",
    ".su2",
    ".meshb",
    ".bdf",
    ".nas",
)
WRITTEN_SUFFIXES = (".vtu", ".vtk")


def read_metis_mesh(file: IO[str]) -> Mesh:
    """A header `elements [weights]`, then each element's weights and nodes, from 1."""
    (n, *more), line, separators = header_numbers(
        file, "%#", "a mesh header `elements [weights]`", 1, 1
    )
    lines = read_lines(file, line + 1, "%#", separators if more else ",;")
    rows, n_weights = Rows(lines), sum(more)
    if len(rows) != n or not n:
        raise InputError(f"the header says {n:,} elements, but the file has {len(rows):,}")
    for row in np.flatnonzero(rows.widths <= n_weights + bool(n_weights))[:1]:
        raise rows.error(
            row,
            f"an element needs nodes after its {n_weights} weights; "
            "a METIS 4 header's second number, the element type, must be removed",
        )
    positions = (rows.widths.cumsum() - rows.widths)[:, None] + np.arange(n_weights)
    nodes = np.delete(lines.values, positions.ravel())
    starts = np.append(0, (rows.widths - n_weights).cumsum())
    for at in np.flatnonzero((nodes < 1) | (nodes % 1 != 0) | (nodes >= 2**31))[:1]:
        raise rows.error(
            int(starts.searchsorted(at, "right")) - 1,
            f"node {nodes[at]:.15g} does not exist; nodes are numbered from 1",
        )
    return Mesh._of(
        starts, nodes.astype(np.int64) - 1, lines.values[positions] if n_weights else None
    )


class PlacedMesh(Mesh):
    """A mesh with coordinates. Its elements are the cells of the highest dimension."""

    _source: Any

    @property
    def points(self) -> Array:
        """The coordinates of the nodes."""
        return np.array(self._source.points, float)

    def centres(self) -> Array:
        """The coordinates of the elements."""
        starts, nodes = self._of_elements
        centres: Array = np.add.reduceat(self.points[nodes], starts[:-1]) / np.diff(starts)[:, None]
        return centres

    def write(self, path: PathLike, parts: ArrayLike, *, nodal: bool = False) -> None:
        """Save as .vtu or .vtk for ParaView, with `part` added to the data of the cells and points.

        `parts` has the part of each element or, if `nodal`, of each node.
        """
        self._write(Output(path), parts, nodal)

    def _write(self, output: Output, parts: ArrayLike, nodal: bool) -> None:
        if output.path.suffix.lower() not in WRITTEN_SUFFIXES:
            raise InputError(f"{output.path}: a mesh is written as {' or '.join(WRITTEN_SUFFIXES)}")
        source, meshio = self._source, require("meshio")
        at_cells = self.element_parts(parts) if nodal else exact("parts", parts)
        at_nodes = exact("parts", parts) if nodal else self.node_parts(parts)
        top, blocks = max(block.dim for block in source.cells), []
        for block in source.cells:  # a face or an edge on the boundary goes with its nodes
            own = block.dim == top
            blocks.append(at_cells[: len(block)] if own else at_nodes[block.data[:, 0]])
            at_cells = at_cells[len(block) * own :]
        points = np.pad(source.points, ((0, 0), (0, 3 - source.points.shape[1])))
        cell_data = _plain(source.cell_data) | {
            "part": [block.astype(np.int32) for block in blocks]
        }
        mesh = meshio.Mesh(
            points, source.cells, _plain(source.point_data) | {"part": at_nodes}, cell_data
        )
        with output.drafting() as draft, _quietly(f"{output.path}: cannot write it"):
            meshio.write(draft, mesh, output.path.suffix.lower()[1:])


def _plain(data: dict[str, Any]) -> dict[str, Any]:
    """meshio copies names into XML and into lines of words as they are."""
    return {
        "".join(c if c.isalnum() or c in ":.-" else "_" for c in name): values
        for name, values in data.items()
    }


@contextlib.contextmanager
def _quietly(failure: str) -> Any:
    """meshio prints its errors and exits, and a damaged file can raise anything."""
    printed = io.StringIO()
    try:
        with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(io.StringIO()):
            yield
    except (OSError, MemoryError):
        raise
    except (Exception, SystemExit) as error:
        cause = printed.getvalue().strip() if isinstance(error, SystemExit) else str(error)
        raise InputError(
            f"{failure}: {shown(cause or 'it is not in the format of its name')}"
        ) from error


def read_meshio(path: PathLike) -> PlacedMesh:
    meshio, suffix = require("meshio"), suffix_of(path)
    with reading(path, binary=True) as file, tempfile.TemporaryDirectory() as folder:
        plain = Path(path)
        if plain.suffix.lower() != suffix:  # meshio takes no compressed file
            with (plain := Path(folder, f"mesh{suffix}")).open("wb") as copy:
                shutil.copyfileobj(file, copy)
        with _quietly("meshio cannot read it"):
            source = meshio.read(plain, {".mesh": "medit"}.get(suffix))
        top = max((block.dim for block in source.cells if len(block)), default=None)
        if top is None or any(block.type.startswith("polyhedron") for block in source.cells):
            raise InputError("it has no cells, or has general polyhedra, which are not supported")
        tables = [block.data for block in source.cells if block.dim == top]
        starts = np.append(
            0, np.concatenate([np.full(len(t), t.shape[1]) for t in tables]).cumsum()
        )
        nodes = np.concatenate([table.ravel() for table in tables]).astype(np.int64)
        if any(block.data.max(initial=0) >= len(source.points) for block in source.cells):
            raise InputError("a cell names a node that the file does not have")
        mesh = PlacedMesh._of(starts, nodes, None, len(source.points))
    mesh._source = source
    return mesh


def read_parts(path: PathLike, nodal: bool) -> Array:
    """What `PlacedMesh.write` saved."""
    source = read_meshio(path)._source
    if "part" not in (source.point_data if nodal else source.cell_data):
        raise InputError(f"{path}: it has no data called part")
    if nodal:
        return np.ravel(source.point_data["part"])
    top, blocks = (
        max(block.dim for block in source.cells),
        zip(source.cells, source.cell_data["part"], strict=True),
    )
    return np.concatenate([np.ravel(parts) for block, parts in blocks if block.dim == top])
