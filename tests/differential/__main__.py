"""Checks that every safe edit of generated loop nests keeps their results.

Run it from the top of the checkout:  python3 -m tests.differential --tool build/bin/made-up-advice
"""

import argparse
import os
import shlex
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from .advice import LEVELS, Adviser
from .compare import COMPILERS, Comparison, comparison_program
from .generator import lanes, nest, tiles
from .program import C, CXX, INPUTS, Program

SHAPES = {"columns": nest.generate, "lanes": lanes.generate, "tiles": tiles.generate}


@dataclass
class Tally:
    levels: Counter[str] = field(default_factory=Counter)
    edits: int = 0
    agreements: list[int] = field(default_factory=list)
    faults: int = 0

    def add(self, other: "Tally") -> None:
        self.levels += other.levels
        self.edits += other.edits
        self.agreements += other.agreements
        self.faults += other.faults

    def report(self) -> str:
        nests = self.levels.total()
        shares = (f"  {level:8} {self.levels[level]:6} {self.levels[level] / nests:6.1%}"
                  for level in LEVELS)
        return "\n".join([
            f"{nests} nests", *shares,
            f"{self.edits} edits, which agreed with their originals in {sum(self.agreements)} runs",
            f"{self.agreements.count(0)} edits had no input on which the original is defined",
            f"{self.faults} faults",
        ])


class Campaign:
    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self._options, self._scratch = options, scratch
        self._harnesses = [compiler.build_harness(scratch) for compiler in COMPILERS]

    def check_file(self, number: int) -> Tally:
        """Files take turns in their language and their compiler."""
        options = self._options
        language = [C, CXX][number % 2]
        turn = (number + 1) // 2 % len(COMPILERS)
        command = COMPILERS[turn].command(language, options.optimize)
        generate = SHAPES[options.shape]
        numbers = range(options.nests)[number * options.per_file:][: options.per_file]
        sources = {s.name: s for s in (generate(options.seed, n, language is CXX) for n in numbers)}
        # The blank line keeps a kernel's marker from passing for a comment on its first function.
        program = Program(language.includes, {name: "\n" + s.text for name, s in sources.items()})

        with tempfile.TemporaryDirectory(dir=self._scratch) as folder:
            advice = Adviser(shlex.split(options.tool), language, Path(folder)).advise(program)
            file = Path(folder, f"pairs{language.suffix}")
            outcome = Comparison(command, self._harnesses[turn], file).run(sources, advice.edits)

        for name, message in advice.crashes.items():
            self._report(name + language.suffix, message, program.only([name]).text())
        for edit, message in outcome.faults.items():
            name = edit.name + language.suffix
            harness = shlex.join([COMPILERS[turn].c, "-c", str(INPUTS / "harness.c")])
            recipe = f"{harness} && {shlex.join([*command, name])} harness.o"
            self._report(name, message, f"// {recipe}\n{comparison_program(sources, [edit])}")
        faults = len(advice.crashes) + len(outcome.faults)
        return Tally(Counter(advice.levels.values()), len(advice.edits), outcome.agreements, faults)

    def _report(self, name: str, message: str, reproducer: str) -> None:
        path = self._options.faults / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(reproducer)
        print(f"{path}: {message}", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tool", default="made-up-advice", help="the command that edits")
    parser.add_argument("--shape", choices=SHAPES, default="columns", help="the kind of nests")
    parser.add_argument("--optimize", action="store_true",
                        help="build with -O2 in place of the sanitizers, so that hints count")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--nests", type=int, default=200)
    parser.add_argument("--per-file", type=int, default=100, help="nests in one source file")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--faults", type=Path, default=Path("build/faults"),
                        help="the folder for reproducers")
    options = parser.parse_args()

    total = Tally()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(options.jobs) as pool:
        campaign = Campaign(options, Path(scratch))
        files = range(len(range(0, options.nests, options.per_file)))
        for tally in pool.map(campaign.check_file, files):
            total.add(tally)
    print(total.report())
    return 1 if total.faults else 0


sys.exit(main())
