"""What `tma-advise --fix` gains on each example, beside the best manual edit.

Run it from the top of the checkout, after scripts/build:  python3 -m bench.examples
"""

import argparse
import json
import statistics
import tempfile
from dataclasses import asdict, dataclass
from itertools import product
from pathlib import Path

from bench.debian import ROOT
from bench.examples.catalog import Example, select
from bench.examples.trial import COMPILERS, Failure, Trial
from bench.timing import Ratio, race, ratio_of

PEERS = ("-O3 -march=native", "PGO")
COLUMNS = ("Program", "Compiler", "Edit", "Before", "Speed-up", "Manual", "Of manual", *PEERS)


@dataclass(frozen=True)
class Entrants:
    """The variants of one example, built and ready to be timed."""

    programs: dict[str, str]
    edit: str
    delay_seconds: float


@dataclass(frozen=True)
class Result:
    entrants: Entrants
    before_seconds: float
    # Of each variant over the original.
    speedups: dict[str, Ratio]
    # The fixed program's speed as a fraction of the manual edit's.
    of_manual: float | None

    def cells(self) -> list[str]:
        return [
            self.entrants.edit,
            f"{self.before_seconds:.2f} s",
            str(self.speedups["fixed"]),
            self.speedup_cell("manual"),
            f"{self.of_manual:.0%}" if self.of_manual else "",
            *map(self.speedup_cell, PEERS),
        ]

    def speedup_cell(self, variant: str) -> str:
        return f"{self.speedups[variant].median:.2f}" if variant in self.speedups else ""


def prepare(trial: Trial, arguments: argparse.Namespace) -> Entrants:
    programs = {"original": trial.build("original")}
    if arguments.peers:
        built = trial.build("native", "-O3", "-march=native", "-w"), trial.build_trained("trained")
        programs.update(zip(PEERS, built))
    advice = trial.advise(programs["original"])
    finding = trial.expected_finding(advice)
    steps = [] if trial.example.is_advice else [finding]
    if not arguments.unverified:
        fixing = trial.advise("--fix", "--budget", arguments.budget, programs["original"])
        steps = fixing.report.get("steps", [])
    elif steps:
        trial.apply_first_fixes()
    programs["fixed"] = trial.build_edited("fixed", advice)
    if patch := trial.example.manual_edit:
        trial.apply_manual_edit(patch)
        programs["manual"] = trial.build_edited("manual", advice)
    edit = ", ".join(f"{step['rule']} ({step['safety']})" for step in steps) or "none"
    return Entrants({key: str(path) for key, path in programs.items()}, edit, advice.delay_seconds)


def entrants_for(
    example: Example, compiler: str, arguments: argparse.Namespace, scratch: Path
) -> Entrants:
    directory = scratch / example.rule / f"{example.name}-{compiler}"
    kept = directory / "entrants.json"
    if not kept.exists():
        trial = Trial(example, compiler, arguments.tool.resolve(), directory)
        kept.write_text(json.dumps(asdict(prepare(trial, arguments))))
    return Entrants(**json.loads(kept.read_text()))


def measure(entrants: Entrants, scratch: Path, rounds: int) -> Result:
    commands = [[program] for program in entrants.programs.values()]
    times = dict(zip(entrants.programs, race(commands, scratch, rounds)))
    speedups = {variant: ratio_of(times["original"], times[variant]) for variant in times}
    of_manual = ratio_of(times["manual"], times["fixed"]).median if "manual" in times else None
    return Result(entrants, statistics.median(times["original"]), speedups, of_manual)


def summarize(results: list[Result]) -> str:
    speedups = [result.speedups["fixed"].median for result in results]
    delays = [result.entrants.delay_seconds for result in results]
    lines = [
        f"Speed-up of {len(results)} programs: geometric mean "
        f"{statistics.geometric_mean(speedups):.2f}, least {min(speedups):.2f}.",
        f"From exit to advice: median {statistics.median(delays):.2f} s, most {max(delays):.2f} s.",
    ]
    if fractions := [result.of_manual for result in results if result.of_manual]:
        close = sum(fraction >= 0.9 for fraction in fractions)
        lines.append(f"At 90% or more of the manual edit's speed: {close} of {len(fractions)}.")
    if all(PEERS[0] in result.speedups for result in results):
        best = [max(1, *(result.speedups[peer].median for peer in PEERS)) for result in results]
        lead = statistics.geometric_mean(speedups) / statistics.geometric_mean(best)
        lines.append(f"Over the best peer of each: geometric mean {lead:.2f}.")
    return "\n".join(lines)


def print_row(*cells: str) -> None:
    print("|", " | ".join([*cells, *[""] * (len(COLUMNS) - len(cells))]), "|", flush=True)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m bench.examples", description=__doc__)
    parser.add_argument("examples", nargs="*", help="names of programs or rules (default: all)")
    parser.add_argument("--compilers", nargs="+", choices=COMPILERS, default=list(COMPILERS))
    parser.add_argument("--rounds", type=int, default=6, help="runs of each variant; 0 only builds")
    parser.add_argument("--keep", type=Path, help="where to keep the programs, and reuse them")
    parser.add_argument("--unverified", action="store_true", help="apply each first fix untested")
    parser.add_argument("--budget", default="2m", help="the most time for each --fix")
    parser.add_argument("--peers", action="store_true", help="also time " + " and ".join(PEERS))
    parser.add_argument("--tool", type=Path, default=ROOT / "build/bin/tma-advise")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    cases = product(select(arguments.examples), arguments.compilers)
    results, failures = [], []
    print_row(*COLUMNS)
    print("|---" * len(COLUMNS) + "|")
    with tempfile.TemporaryDirectory() as temporary:
        scratch = (arguments.keep or Path(temporary)).resolve()
        for example, compiler in cases:
            try:
                entrants = entrants_for(example, compiler, arguments, scratch)
            except Failure as failure:
                failures.append(f"{example} with {compiler}: {failure}")
                print_row(str(example), compiler, "failed")
                continue
            if arguments.rounds:
                results.append(measure(entrants, scratch, arguments.rounds))
            cells = results[-1].cells() if arguments.rounds else [entrants.edit]
            print_row(str(example), compiler, *cells)
    if results:
        print(f"\n{summarize(results)}")
    if failures:
        raise SystemExit("\n".join(failures))


if __name__ == "__main__":
    main()
