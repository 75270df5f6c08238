"""How closely large jobs keep to a time limit, and how soon commands end after Ctrl-C."""

import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import header, np, parser, row, timed
from scipy import sparse

import populace

LIMITS = (0, 0.1, 0.2, 0.5, 2)
COMMANDS = (
    "partition large.graph 64 --time-limit 99",
    "partition large.graph 5000 --contiguous --preset strong",
    "partition large.graph 2 --method spectral",
    "partition large.graph 2 --method replicator",
    "solve large.graph --kind maxcut -o x",
    "solve large.graph --kind maxcut --method culture -o x",
    "solve large.graph --kind independent --time-limit 99 -o x",
    "study perceptron --size 201 --side 60",
)


def time_limits():
    rng = np.random.default_rng(0)

    def scattered(n):
        return sparse.coo_array((rng.integers(-9, 10, 4 * n), rng.integers(n, size=(2, 4 * n))))

    header("QUBO: seconds, share of the best", *(f"{limit} s" for limit in LIMITS))
    for name, matrix in {
        "2,000 variables, dense": rng.integers(-9, 10, (2000, 2000)),
        "200,000, sparse": scattered(200_000),
        "1,000,000, sparse": scattered(10**6),
    }.items():
        if sparse.issparse(matrix):
            matrix.resize(max(matrix.shape), max(matrix.shape))
        best = populace.solve(populace.QUBO(matrix), time_limit=10).value
        populace.solve(populace.QUBO(matrix), time_limit=0)
        runs = [
            timed(populace.solve, populace.QUBO(matrix), time_limit=limit, threads=1)
            for limit in LIMITS
        ]
        row(name, *(f"{seconds:.2f}, {result.value / best:.0%}" for result, seconds in runs))


def interrupted(command, after, folder):
    """The seconds until the command ends, and whether it gave an answer."""
    with subprocess.Popen(
        [sys.executable, "-m", "populace", *command.split()],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as process:
        time.sleep(after)
        process.send_signal(signal.SIGINT)
        (printed, _), seconds = timed(process.communicate)
    return f"{seconds:.2f}" + " (no answer)" * (not printed)


def interrupts():
    delays = (0.3, 1.2, 2, 4)
    header("Seconds to end, on a million vertices", *(f"After {delay} s" for delay in delays))
    with tempfile.TemporaryDirectory() as folder:
        generate = ["generate", "mesh", "1000000", "-o", Path(folder, "large.graph")]
        subprocess.run([sys.executable, "-m", "populace", *generate], check=True)
        for command in COMMANDS:
            row(f"`{command}`", *(interrupted(command, delay, folder) for delay in delays))


if __name__ == "__main__":
    parser(f"{__doc__} Run `populace warmup` first.", data=False).parse_args()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    time_limits()
    interrupts()
