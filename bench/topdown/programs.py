"""Compares the model with Cachegrind on real programs: instructions, and the worst branches."""

import argparse
import json
import subprocess
from collections import Counter
from pathlib import Path

from bench import debian
from bench.overhead.__main__ import WORKLOADS, prepare
from bench.timing import Command
from bench.topdown.__main__ import TMA_ADVISE

Line = tuple[str, int]
WORST = 10


def run(command: Command, directory: Path) -> None:
    subprocess.run(command, cwd=directory, check=True, stdout=subprocess.DEVNULL)


def simulate(command: Command, tree: Path) -> tuple[int, Counter[Line]]:
    """Cachegrind's count of instructions, and its mispredicts by line, libraries aside."""
    counts = tree / "branches.cachegrind"
    if not counts.exists():
        tool = ["--tool=cachegrind", "--cache-sim=no", "--branch-sim=yes"]
        run(["valgrind", "-q", *tool, f"--cachegrind-out-file={counts}", *command], tree)
    instructions, file, is_own, mispredicts = 0, "", False, Counter[Line]()
    for row in counts.read_text(errors="replace").splitlines():
        if row.startswith("fl="):
            file, is_own = Path(row[3:]).name, Path(row[3:]).exists()
        elif row[:1].isdigit():
            line, executed, _, conditional, _, indirect = map(int, row.split())
            instructions += executed
            if is_own:
                mispredicts[file, line] += conditional + indirect
    return instructions, mispredicts


def model(command: Command, tree: Path) -> tuple[float, list[Line]]:
    """The modelled count of instructions, and the lines that mispredict, worst first."""
    options = ["--evidence=software", "--format=json", "-o", "report.json"]
    run([TMA_ADVISE, *options, "--", *command], tree)
    report = json.loads((tree / "report.json").read_text())
    cycles = report["run"]["user_seconds"] * report["machine"]["cycles_per_second"]
    own = [b for b in report["branches"] if b["module"] == str(command[0])]
    lines = [(Path(b.get("file", "")).name, b.get("line", 0)) for b in own]
    return cycles * report["roofline"]["instructions_per_cycle"], list(dict.fromkeys(lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=["xz", "sqlite", "lua"])
    names = parser.parse_args().workloads
    debian.install("cmake", "gcc", "linux-perf", "make", "tcl", "valgrind")
    for name in names:
        workload = WORKLOADS[name]
        tree = prepare(workload, debian.ROOT / "build/bench")
        command: Command = [tree / workload.program, *workload.arguments]
        counted, mispredicts = simulate(command, tree)
        modelled, worst = model(command, tree)
        theirs = [line for line, _ in mispredicts.most_common()]
        common = len(set(worst[:WORST]) & set(theirs[:WORST]))
        ranks = [theirs.index(line) + 1 if line in theirs else "-" for line in worst[:WORST]]
        print(
            f"{name}: {modelled / counted:.2f} of the true instructions; {common} of its "
            f"{len(ranks)} worst lines are among Cachegrind's {WORST}, which ranks them {ranks}"
        )


if __name__ == "__main__":
    main()
