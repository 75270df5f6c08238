"""What the benchmarks share."""

import argparse
import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(variable, "1")

import numpy as np  # noqa: E402


def parser(description, *, data=True):
    arguments = argparse.ArgumentParser(description=description)
    if data:
        arguments.add_argument("data", type=Path, help="the data folder; see docs/benchmarks.md")
    return arguments


def best_known(data):
    """Published values, by family and name."""
    rows = (line.split("\t") for line in (data / "best_known.tsv").read_text().splitlines()[1:])
    return {(family, name): float(value) for family, name, value, *_ in rows}


def timed(call, *args, **options):
    start = time.perf_counter()
    result = call(*args, **options)
    return result, time.perf_counter() - start


def side_by_side(job):
    """Two jobs that share nothing show the most that the machine's second core can give."""
    with ThreadPoolExecutor(1) as pool:
        pool.submit(job)
        job()


def geometric_mean(values):
    return float(np.exp(np.mean(np.log(list(values)))))


def row(*cells):
    """One line of a Markdown table."""
    text = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(text), "|", flush=True)


def header(*names):
    print()
    row(*names)
    row(*["---"] * len(names))


def checked_cut(adjacency, parts, k, imbalance=None):
    """Recompute an unweighted cut. With `imbalance`, also insist that the partition is valid."""
    parts = np.asarray(parts)
    if imbalance is not None:
        sizes = np.bincount(parts, minlength=k)
        cap = (100 + round(100 * imbalance)) * -(-len(parts) // k) // 100
        assert len(sizes) == k and sizes.min() > 0 and sizes.max() <= cap
    return int((parts.repeat(np.diff(adjacency.indptr)) != parts[adjacency.indices]).sum()) // 2
