"""Draw cut against time from the files that partition_quality.py saves."""

import json
from pathlib import Path

import matplotlib.pyplot as plt
from common import geometric_mean, parser

from populace.partitioning.presets import PRESETS

if __name__ == "__main__":
    arguments = parser(__doc__, data=False)
    arguments.add_argument("saved", type=Path, nargs="+")
    arguments.add_argument("--output", type=Path, default=Path("docs/partitioners.png"))
    options = arguments.parse_args()
    points, graphs = {}, {}
    for records in (json.loads(path.read_text()) for path in options.saved):
        for solver in sorted(records[0].keys() - {"graph", "k", "mesh"} - points.keys()):
            graphs[solver] = len({record["graph"] for record in records})
            points[solver] = [
                geometric_mean(r[solver][i] / r["metis"][i] for r in records) for i in (1, 0)
            ]
    figure, axes = plt.subplots(figsize=(7.5, 4.2), layout="constrained")
    axes.plot(*zip(*(points[name] for name in PRESETS), strict=True), "o-", color="C3")
    for solver, point in points.items():
        ours = solver in PRESETS
        if not ours:
            axes.plot(*point, "s", color="0.35")
        label = f"Populace {solver}" if ours else solver
        if graphs[solver] < max(graphs.values()):
            label += f" ({graphs[solver]} graphs)"
        style = {"color": "C3" if ours else "0.2", "ha": "right", "va": "top" if ours else "center"}
        axes.annotate(label, point, (-7, 0), textcoords="offset points", fontsize=9, **style)
    axes.set(xscale="log", xlabel="Time relative to METIS", ylabel="Cut relative to METIS")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.margins(0.2, 0.1)
    axes.grid(alpha=0.25)
    figure.savefig(options.output, dpi=110)
