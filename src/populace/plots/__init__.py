"""Pictures, drawn with Matplotlib. Each returns its figure, and most can draw on an `ax`."""

from populace.plots.curves import progress, simplex, study
from populace.plots.graphs import layout, partition
from populace.plots.lattices import animation, lattice

__all__ = ["animation", "lattice", "layout", "partition", "progress", "simplex", "study"]
