"""What the advised edit gains on each example, and how long after its exit the advice is complete.

Run it from the top of the checkout, after scripts/build:  python3 -m bench.interchange
"""

import argparse
import statistics
import tempfile
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from bench.debian import ROOT
from bench.interchange.examples import COMPILERS, SOURCES, Example, Failure
from bench.timing import Ratio, compare


@dataclass(frozen=True)
class Result:
    safety: str
    speedup: Ratio
    delay_seconds: float

    def __str__(self) -> str:
        before = self.speedup.baseline_seconds * self.speedup.median
        return f"{self.safety} | {before:.2f} s | {self.speedup} | {self.delay_seconds:.2f} s"


def measure(example: Example, rounds: int) -> Result:
    original = example.build("original")
    advice = example.advise(original)
    safety = example.safe_finding(advice)["safety"]
    fixed = example.build_fixed(advice)
    speedup = compare([fixed], [original], example.directory, rounds)
    return Result(safety, speedup, advice.delay_seconds)


def summarize(results: list[Result]) -> str:
    speedups = [result.speedup.median for result in results]
    delays = [result.delay_seconds for result in results]
    return (
        f"Speed-up of {len(results)} edits: geometric mean "
        f"{statistics.geometric_mean(speedups):.2f}, least {min(speedups):.2f}.\n"
        f"From exit to advice: median {statistics.median(delays):.2f} s, most {max(delays):.2f} s."
    )


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m bench.interchange", description=__doc__)
    parser.add_argument("--programs", nargs="+", choices=SOURCES, default=list(SOURCES))
    parser.add_argument("--compilers", nargs="+", choices=COMPILERS, default=list(COMPILERS))
    parser.add_argument("--rounds", type=int, default=6, help="pairs of runs")
    parser.add_argument("--tool", type=Path, default=ROOT / "build/bin/tma-advise")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    results, failures = [], []
    print("| Program | Compiler | Safety | Before | Speed-up | Exit to advice |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for name, compiler in product(arguments.programs, arguments.compilers):
            example = Example(name, compiler, [arguments.tool.resolve()], Path(scratch))
            try:
                results.append(measure(example, arguments.rounds))
                print(f"| {name} | {compiler} | {results[-1]} |", flush=True)
            except Failure as failure:
                failures.append(f"{name} with {compiler}: {failure}")
                print(f"| {name} | {compiler} | failed | | | |", flush=True)
    if results:
        print(f"\n{summarize(results)}")
    if failures:
        raise SystemExit("\n".join(failures))


if __name__ == "__main__":
    main()
