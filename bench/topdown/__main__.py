"""Checks the top-down model against kernels whose true split is found by removing causes.

Memory is what shrinking the data to the first cache saves; bad speculation is what ordering the
branches then saves; the frontend is what packing the code then saves. Retiring is the count of
instructions, from Cachegrind, over the core's width, and the rest is core bound.
"""

import argparse
import json
import re
import statistics
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.debian import ROOT, install

TMA_ADVISE = ROOT / "build/bin/tma-advise"
HERE = Path(__file__).parent
# In the order in which they are removed, with their bits in kernel.h.
CAUSES = {"memory_bound": 1, "bad_speculation": 2, "frontend_bound": 4}
BUCKETS = ["retiring", "core_bound", *CAUSES]
Split = dict[str, float]


@dataclass(frozen=True)
class Kernel:
    program: Path
    name: str
    group: str
    causes: int
    is_blend: bool

    def command(self, causes: int, limit: float) -> list[str]:
        return [str(self.program), self.name, str(causes), str(limit)]


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def build(directory: Path) -> list[Kernel]:
    program, sources = directory / "kernels", sorted(HERE.glob("*.cpp"))
    if not program.exists() or any(s.stat().st_mtime > program.stat().st_mtime for s in sources):
        # A short loop across two lines is frontend bound, and packing would not show it.
        flags = ["-std=c++20", "-O3", "-g", "-fno-math-errno", "-falign-loops=64"]
        output("g++", *flags, *sources, "-o", program)
    rows = map(str.split, output(program).splitlines())
    return [Kernel(program, name, group, int(bits), mix == "1") for name, group, bits, mix in rows]


def slots_per_call(kernel: Kernel) -> float:
    """Instructions, less the conditional branches, which share a slot with their comparison."""

    def slots(calls: int) -> int:
        counts = kernel.program.with_name("cachegrind.out")
        tool = ["--tool=cachegrind", "--cache-sim=no", "--branch-sim=yes"]
        output("valgrind", *tool, f"--cachegrind-out-file={counts}", *kernel.command(0, -calls))
        instructions, branches = re.findall(r"summary: (\d+) (\d+)", counts.read_text())[0]
        return int(instructions) - int(branches)

    return slots(2) - slots(1)


def true_split(kernel: Kernel, slot_seconds: float, rounds: int) -> Split:
    stages = [kernel.causes]
    for bit in CAUSES.values():
        stages.append(stages[-1] & ~bit)
    times: dict[int, list[float]] = {stage: [] for stage in stages}
    for _ in range(rounds):
        for stage, seen in times.items():
            seen.append(float(output(*kernel.command(stage, 0.05))))
    # A neighbour on the core can halve the speed for a while.
    left = [min(times[stage]) for stage in stages]
    saved = {b: max(before - after, 0) for b, before, after in zip(CAUSES, left, left[1:])}
    rest = left[0] - sum(saved.values())
    saved["retiring"] = min(slot_seconds, rest)
    saved["core_bound"] = rest - saved["retiring"]
    return {bucket: seconds / left[0] for bucket, seconds in saved.items()}


def modelled_split(kernel: Kernel, seconds: float) -> Split:
    """Of the kernel's own functions, without those that prepare its data."""
    profile = kernel.program.with_name(f"{kernel.name}.profile")
    options = ["--evidence", "software", "-o", str(profile)]
    output(TMA_ADVISE, "record", *options, *kernel.command(kernel.causes, seconds))
    report = output(TMA_ADVISE, "report", "-i", profile, "--format=json")
    hot: list[Any] = [
        spot for spot in json.loads(report)["hotspots"]
        if "topdown" in spot and not re.search("prepare|^main", spot.get("function", ""))
    ]
    total = sum(spot["share"] for spot in hot)
    return {b: sum(s["share"] * s["topdown"].get(b, 0) for s in hot) / total for b in BUCKETS}


def dominant(split: Split) -> str:
    return max(BUCKETS, key=lambda bucket: split[bucket])


def misplaced(truth: Split, model: Split) -> float:
    """The points of time that are not in their true bucket."""
    return 100 * (1 - sum(min(truth[bucket], model[bucket]) for bucket in BUCKETS))


def summarise(title: str, pairs: list[tuple[Split, Split]]) -> None:
    if pairs:
        right = sum(dominant(truth) == dominant(model) for truth, model in pairs)
        each = statistics.mean(100 * abs(t[b] - m[b]) for t, m in pairs for b in BUCKETS)
        print(
            f"{title}: dominant bucket right on {right} of {len(pairs)}; mean error of a bucket "
            f"{each:.1f} points; misplaced {statistics.mean(misplaced(*p) for p in pairs):.1f}"
        )


def compare(options: argparse.Namespace, directory: Path) -> None:
    kernels = [k for k in build(directory) if re.search(options.only, f"{k.name} {k.group}")]
    limits = json.loads(output(TMA_ADVISE, "machine", "--format=json"))
    slots_per_second = limits["cycles_per_second"] * limits["issue_width"]
    results: dict[Kernel, tuple[Split, Split]] = {}
    print(f"{'true/modelled, in %':22}" + "".join(f"{b.split('_')[0]:>10}" for b in BUCKETS))
    for kernel in kernels:
        kept = directory / f"{kernel.name}.json"
        if not kept.exists():
            retiring = slots_per_call(kernel) / slots_per_second
            kept.write_text(json.dumps(true_split(kernel, retiring, options.rounds)))
        truth, model = json.loads(kept.read_text()), modelled_split(kernel, options.seconds)
        results[kernel] = truth, model
        cells = "".join(f"{100 * truth[b]:6.0f}/{100 * model[b]:<3.0f}" for b in BUCKETS)
        verdict = "" if dominant(truth) == dominant(model) else " wrong"
        print(f"{kernel.name:22}{cells}{misplaced(truth, model):6.1f}{verdict}", flush=True)
    for group in ("tuned", "unseen"):
        summarise(group, [pair for kernel, pair in results.items() if kernel.group == group])
    summarise("blends", [pair for kernel, pair in results.items() if kernel.is_blend])
    summarise("all", list(results.values()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="a pattern for names and sets")
    parser.add_argument("--keep", type=Path, help="where to keep the true splits for next time")
    parser.add_argument("--rounds", type=int, default=6, help="timings of each variant")
    parser.add_argument("--seconds", type=float, default=1, help="of each recording")
    options = parser.parse_args()
    install("valgrind")
    with tempfile.TemporaryDirectory() as scratch:
        directory = (options.keep or Path(scratch)).resolve()
        directory.mkdir(parents=True, exist_ok=True)
        compare(options, directory)


if __name__ == "__main__":
    main()
