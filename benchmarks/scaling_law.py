"""Does the culture heuristic's cost grow as the sixth power of the size on other problems too?"""

from pathlib import Path

from common import header, np, parser, row

import populace
from populace.studies import fits

SMALL = (12, 15, 18, 21, 24)  # as far as exhaustive search is quick
FAMILIES = {
    "Teacher perceptron": ("perceptron", {}, (41, 61, 91, 131), (15, 20, 30, 45)),
    "Teacher perceptron, small": ("perceptron", {}, (13, 17, 21, 25), (4, 6, 9, 14)),
    "Planted 3-SAT": ("planted-maxsat", {}, (25, 40, 60, 90, 135), (5, 8, 14, 24)),
    "Spin glass": ("spin-glass", {}, SMALL, (4, 6, 9, 14)),
    "NK, K = 3": ("nk", {"k": 3}, SMALL, (4, 6, 9, 14)),
}

if __name__ == "__main__":
    arguments = parser(__doc__, data=False)
    arguments.add_argument("folder", type=Path, help="for the studies' stores")
    folder = arguments.parse_args().folder
    header("Family", "F", "β", "δ", "Exponent of the cost", "χ²: power law", "χ²: exponential")
    for name, (family, parameters, sizes, sides) in FAMILIES.items():
        cells = populace.study(
            family,
            sizes,
            side=sides,
            instances=lambda size, method: int(np.clip(5e7 / (method.n_agents * size**2), 60, 100)),
            runs=10 if sizes is SMALL else 4,
            parameters=parameters,
            store=folder / f"{family}.sqlite",
        ).cells
        power, relaxed = fits.collapse(cells), fits.relaxation(cells, "relaxation_median")
        misfits = (f"{fit.misfit:.1f}" for fit in (power, fits.collapse(cells, exponential=True)))
        span = f"{sizes[0]} to {sizes[-1]}"
        row(
            name,
            span,
            power.parameters[0],
            relaxed.parameters[1],
            fits.cost_exponent(power, relaxed),
            *misfits,
        )
