"""Checks that every safe change of layout keeps the results of generated programs.

Run it from the top of the checkout:

    python3 -m tests.differential.layouts --tool build/bin/made-up-advice
"""

import argparse
import os
import shlex
import shutil
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from ..generator.dice import Dice
from ..program import C, CXX, Language
from .case import Case
from .frames import FAMILIES
from .trial import Request, Trial

LANGUAGES = {"c": C, "c++": replace(CXX, standard="c++17")}

Tally = Counter[tuple[str, str]]


class Batch:
    """Cases of one family and language, which share a program."""

    def __init__(
        self, options: argparse.Namespace, family: str, number: int, scratch: Path
    ) -> None:
        self.options, self.family, self.folder = options, family, scratch / f"{family}{number}"
        languages = options.languages
        self.language: Language = LANGUAGES[languages[number % len(languages)]]
        self.turn = number // len(languages) + number
        self.is_spread = Dice(f"{options.seed} {family} file {number}").chance(0.4)
        first = number * options.per_file
        self.numbers = range(first, min(first + options.per_file, options.programs))
        self.tally: Tally = Counter()

    def trial(self, cases: list[Case], name: str = "all") -> Trial:
        return Trial(cases, self.language, self.turn, self.options.tool, self.folder / name)

    def check(self) -> Tally:
        family, seed = FAMILIES[self.family], self.options.seed
        cases = [
            family.generate(
                Dice(f"{seed} {self.family} {number}"),
                f"{self.family[0]}{number}",
                self.language is not C,
            )
            for number in self.numbers
        ]
        rules = [rule for rule in family.rules if rule in (self.options.rules or [rule])]
        if not rules or time.monotonic() > self.options.deadline:
            return self.tally
        trial = self.trial([replace(case, is_spread=self.is_spread) for case in cases])
        if not trial.original.is_built:
            print(f"The generator is at fault: {trial.original.diagnostics}", flush=True)
            self.tally["generator", "wrong"] += 1
        for rule in rules if trial.original.is_built else []:
            self.check_rule(trial, rule)
        shutil.rmtree(self.folder)
        return self.tally

    def check_rule(self, trial: Trial, rule: str) -> None:
        edited: set[str] = set()
        wrong: set[str] = set()
        for candidate in range(self.options.candidates):
            request = Request(rule, FAMILIES[self.family].walk, candidate)
            outcome = trial.attempt(request)
            if not outcome.edited and not outcome.faults:
                break
            edited |= outcome.edited
            # A fault that names no case is sought in each.
            suspects = [
                c
                for c in trial.cases
                if outcome.faults.keys() & {c.name, ""} and c.name not in wrong
            ]
            confirmed = {case.name for case in suspects if self.report(case, request)}
            if outcome.faults.keys() - wrong and not confirmed:
                print(f"{rule}: only among other cases: {outcome.faults}", flush=True)
                confirmed = {""}
            wrong |= confirmed
        counts = {
            "programs": len(trial.original.outputs),
            "edited": len(edited),
            "wrong": len(wrong),
        }
        self.tally.update({(rule, what): count for what, count in counts.items()})

    def fault_of(self, case: Case, request: Request) -> str:
        trial = self.trial([case], "one")
        faults = trial.attempt(request).faults if case.name in trial.original.outputs else {}
        return next(iter(faults.values()), "")

    def keep(self, place: Path) -> None:
        binaries = shutil.ignore_patterns("program")
        shutil.copytree(self.folder / "one", place, dirs_exist_ok=True, ignore=binaries)

    def report(self, case: Case, request: Request) -> bool:
        """Keeps the smallest program that still shows the case's fault, if it has one."""
        if not (fault := self.fault_of(case, request)):
            return False
        kept = self.options.faults / f"{request.rule}-{self.options.seed}-{case.name}"
        self.keep(kept)
        for piece in case.pieces if len(case.pieces) > 1 else ():
            smaller = case.without(piece)
            if message := self.fault_of(smaller, request):
                case, fault = smaller, message
                self.keep(kept)
        names = [piece.name for piece in case.pieces]
        print(f"{kept}: candidate {request.candidate}, with {names}: {fault}", flush=True)
        return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tool", default="made-up-advice", help="the command that edits")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--programs", type=int, default=40, help="of each family")
    parser.add_argument("--per-file", type=int, default=10, help="programs that are built together")
    parser.add_argument("--families", nargs="+", choices=FAMILIES, default=list(FAMILIES))
    parser.add_argument("--languages", nargs="+", choices=LANGUAGES, default=list(LANGUAGES))
    parser.add_argument("--rules", nargs="+", help="default: all of the families'")
    parser.add_argument("--candidates", type=int, default=3, help="fixes to try for each finding")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument(
        "--faults", type=Path, default=Path("build/faults"), help="the folder for reproducers"
    )
    parser.add_argument(
        "--seconds", type=float, default=float("inf"), help="start no file after this"
    )
    options = parser.parse_args()
    options.deadline = time.monotonic() + options.seconds
    options.tool = [
        os.path.abspath(word) if "/" in word else word for word in shlex.split(options.tool)
    ]

    total: Tally = Counter()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(options.jobs) as pool:
        files = range(len(range(0, options.programs, options.per_file)))
        batches = [
            Batch(options, family, number, Path(scratch))
            for number in files
            for family in options.families
        ]
        for tally in pool.map(Batch.check, batches):
            total.update(tally)
    for rule in dict.fromkeys(rule for rule, _ in total):
        counts = (f"{total[rule, what]} {what}" for what in ("programs", "edited", "wrong"))
        print(f"{rule}: {', '.join(counts)}")
    return 1 if any(count for (_, what), count in total.items() if what == "wrong") else 0


sys.exit(main())
