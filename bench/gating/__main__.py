"""Counts how often `diff --fail-above 5%` fails a change of known size.

    python3 -m bench.gating FOLDER [--runs 10] [KIND...]

Each build of work.c is recorded that many times, in turns, into FOLDER, where the profiles are kept
for the next time. Every run of the first build is then held against every other run, and so are
sums of five runs that are drawn at random.
"""

import argparse
import itertools
import random
import subprocess
from collections.abc import Iterable
from pathlib import Path

from bench.merging.__main__ import ADVISOR, record

TOO_SLOW = 2
# The percentage of the work that each does. The second differs only in its build id.
BUILDS = {"same build": 100, "rebuilt": 100, "10% more": 110, "25% more": 125}


def build(folder: Path, index: int, percent: int) -> Path:
    program = folder / f"work-{index}"
    flags = ["-O2", "-g", "-pthread", f"-DPERCENT={percent}", f"-Wl,--build-id=0x{index + 1:016x}"]
    subprocess.run(["gcc", *flags, Path(__file__).with_name("work.c"), "-o", program], check=True)
    return program


def fails(before: Path, after: Path) -> bool:
    words: list[str | Path] = [ADVISOR, "diff", before, after, "--fail-above", "5%"]
    result = subprocess.run(words, capture_output=True, text=True)
    if result.returncode not in (0, TOO_SLOW):
        raise SystemExit(result.stderr)
    return result.returncode == TOO_SLOW


def sums_of_five(before: list[Path], after: list[Path]) -> Iterable[tuple[Path, Path]]:
    """The two sums have no run in common."""
    old, new = before[0].with_name("old"), before[0].with_name("new")
    for _ in range(20):
        chosen = random.sample(before, 5)
        others = random.sample([run for run in after if run not in chosen], 5)
        for output, runs in (old, chosen), (new, others):
            subprocess.run([ADVISOR, "merge", "-o", output, *runs], capture_output=True, check=True)
        yield old, new


def rate(pairs: Iterable[tuple[Path, Path]]) -> str:
    results = [fails(before, after) for before, after in pairs if before != after]
    return f"{sum(results)} of {len(results)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=10, choices=range(10, 1000), metavar="N")
    parser.add_argument("kinds", nargs="*", default=["compute", "memory", "threads"])
    options = parser.parse_intermixed_args()
    folder: Path = options.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    programs = [build(folder, *numbered) for numbered in enumerate(BUILDS.values())]

    print("| Program | Change | Fails with one run each | With five runs each |")
    print("|---|---|---|---|")
    for kind in options.kinds:
        rounds = [
            [record([str(one), kind], folder / f"{kind}-{one.name}-{n}") for one in programs]
            for n in range(options.runs)
        ]
        runs = [list(side) for side in zip(*rounds)]
        for change, later in zip(BUILDS, runs):
            single = rate(itertools.product(runs[0], later))
            print(f"| {kind} | {change} | {single} | {rate(sums_of_five(runs[0], later))} |")


if __name__ == "__main__":
    main()
