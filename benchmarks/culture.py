"""The culture heuristic beside optimised C, and its statistics beside that program's."""

import csv
import json
import subprocess
import tempfile
from pathlib import Path

from common import geometric_mean, header, np, parser, row, timed

from populace import Culture, Perceptron, solve

HERE = Path(__file__).parent


def runs(inputs, side, count, **settings):
    problems = [Perceptron.teacher(inputs, 2 * inputs, seed) for seed in range(count)]
    method = Culture(side, **settings)
    return timed(lambda: [solve(p, method, seed=s, threads=1) for s, p in enumerate(problems)])


def speed(baseline):
    header("F", "L", "C, ns a flip", "Populace", "Ratio")
    ratios = []
    for inputs in (41, 61, 91, 131):
        for side in (20, 30, 40):
            count = 4 + 300_000_000 // (inputs * side) ** 2
            report = json.loads(
                subprocess.check_output([baseline, *map(str, (inputs, side, count, 1))])
            )
            theirs = 1e9 * report["seconds_per_run"] / report["flips"]
            results, seconds = runs(inputs, side, count)
            ours = 1e9 * seconds / sum(result.stats["flips"] for result in results)
            ratios.append(theirs / ours)
            row(inputs, side, round(theirs), round(ours, 1), ratios[-1])
    print(f"\nGeometric mean: {geometric_mean(ratios):.2f}")


def threads_and_exhaustive():
    problem, method = Perceptron.teacher(91, 182), Culture(30, runs=200)
    one, two = (timed(solve, problem, method, threads=threads)[1] for threads in (1, 2))
    print(f"Two threads on 200 runs: {one / two:.2f} times one")
    problem = Perceptron.random(25, 50)
    solve(problem, "exhaustive")
    print(f"Exhaustive, F = 25, M = 50: {timed(solve, problem, 'exhaustive', threads=1)[1]:.3f} s")


def statistics():
    """The reference gives up after 2 N F**2 picks, so the same cap is applied here."""
    header("F", "L", "Runs", "Solved", "Reference", "z", "Picks", "z", "Flips", "z")
    scores = []
    with (HERE / "ach_reference.tsv").open() as file:
        table = [{k: float(v) for k, v in r.items()} for r in csv.DictReader(file, delimiter="\t")]
    for cell in table:
        inputs, side, theirs = int(cell["F"]), int(cell["L"]), cell["runs"]
        if theirs < 200:
            continue
        count, cap = int(min(4000, 1.5e7 // cell["flips"])), 2 * (side * inputs) ** 2
        results, _ = runs(inputs, side, count, relaxation_time=True)
        picks = np.array([result.stats["relaxation_time"] for result in results])
        frozen = (picks <= cap) & [result.stop == "frozen" for result in results]
        flips = np.array([result.stats["flips"] for result in results]) * np.minimum(1, cap / picks)
        solved = np.mean(frozen & [result.value == 0 for result in results])
        pooled = (solved * count + cell["solved"]) / (count + theirs)
        error = np.sqrt(1 / count + 1 / theirs)
        spread = max(picks[frozen].std(), cell["active_picks_sd"])
        z = [
            (solved - cell["solved"] / theirs) / (error * np.sqrt(pooled * (1 - pooled)) or 1),
            (picks[frozen].mean() - cell["active_picks"]) / (error * spread),
            (flips.mean() - cell["flips"]) / (error * max(flips.std(), spread / 2.3)),
        ]
        scores.append(z)
        ratios = picks[frozen].mean() / cell["active_picks"], flips.mean() / cell["flips"]
        row(
            inputs,
            side,
            count,
            solved,
            cell["solved"] / theirs,
            z[0],
            ratios[0],
            z[1],
            ratios[1],
            z[2],
        )
    print(f"\n{len(scores)} cells; for solved, picks and flips")
    print(
        "mean z:",
        np.mean(scores, 0).round(2),
        "root mean square:",
        np.sqrt(np.mean(np.square(scores), 0)).round(2),
        "largest:",
        np.abs(scores).max(0).round(2),
    )


if __name__ == "__main__":
    parser(__doc__, data=False).parse_args()
    runs(41, 5, 1)
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "baseline")
        subprocess.check_call(
            ["cc", "-O3", "-march=native", "-o", program, HERE / "ach_baseline.c", "-lm"]
        )
        speed(program)
    threads_and_exhaustive()
    statistics()
