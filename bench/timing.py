"""Ratios of wall times that hold up on a noisy machine.

Each round runs all commands in random order, so drift affects them alike. The result is the
median of the rounds' ratios, with an interval that assumes nothing about their distribution.
"""

import math
import random
import statistics
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Ratio:
    median: float
    low: float
    high: float
    confidence: float
    baseline_seconds: float

    def __str__(self) -> str:
        return f"{self.median:.3f} ({self.confidence:.0%}: {self.low:.3f} to {self.high:.3f})"


def wall_seconds(command: Command, directory: Path) -> float:
    """The time of one run, which must succeed."""
    start = time.perf_counter()
    result = subprocess.run(
        command,
        cwd=directory,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    seconds = time.perf_counter() - start
    if result.returncode != 0:
        raise SystemExit(f"{command[0]} failed:\n{result.stderr.decode(errors='replace')}")
    return seconds


def median_interval(values: Sequence[float]) -> tuple[float, float, float]:
    """Low, high and confidence: at least 95%, unless there are fewer than six values."""
    ordered, count = sorted(values), len(values)

    def confidence(trimmed: int) -> float:
        return 1 - 2 * sum(math.comb(count, k) for k in range(trimmed + 1)) / (1 << count)

    trimmed = 0
    while confidence(trimmed + 1) >= 0.95:
        trimmed += 1
    return ordered[trimmed], ordered[-1 - trimmed], confidence(trimmed)


def race(
    commands: Sequence[Command], directory: Path, rounds: int, rest: float = 0
) -> list[list[float]]:
    """Each command's time in each round, with `rest` idle seconds before each run."""
    times: list[list[float]] = [[] for _ in commands]
    for _ in range(rounds):
        for side in random.sample(range(len(commands)), len(commands)):
            time.sleep(rest)
            times[side].append(wall_seconds(commands[side], directory))
    return times


def ratio_of(subject: Sequence[float], baseline: Sequence[float]) -> Ratio:
    ratios = [after / before for before, after in zip(baseline, subject)]
    return Ratio(statistics.median(ratios), *median_interval(ratios), statistics.median(baseline))


def compare(
    baseline: Command, subject: Command, directory: Path, rounds: int, rest: float = 0
) -> Ratio:
    """The subject's time over the baseline's."""
    before, after = race((baseline, subject), directory, rounds, rest)
    return ratio_of(after, before)
