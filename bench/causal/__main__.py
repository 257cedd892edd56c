"""Holds the estimates of `--causal`, and those of Coz, against what real edits gain.

    python3 -m bench.causal FOLDER [--coz] [--budget 10s] [SHAPE...]

Each shape in shapes.cpp has a function `hot` with the most CPU time, and a function `key` that
holds the run back. The real edit makes one of them do a half or a tenth of its work. All figures
are percentages by which the whole run gets shorter. The builds are kept in FOLDER.
"""

import argparse
import json
import re
import statistics
import subprocess
from pathlib import Path

from bench.debian import ROOT
from bench.timing import race, ratio_of

ADVISOR = ROOT / "build/bin/tma-advise"
SOURCE = Path(__file__).with_name("shapes.cpp")
EDITS = [(function, factor) for function in ("hot", "key") for factor in (2, 10)]
Edit = tuple[str, int]


def build(folder: Path, function: str = "hot", factor: int = 1) -> Path:
    program = folder / f"{function}-{factor}"
    if not program.exists() or program.stat().st_mtime < SOURCE.stat().st_mtime:
        flags = ["-std=c++20", "-O2", "-fopenmp", f"-D{function.upper()}={factor}"]
        flags += ["-gdwarf-4", "-gno-variable-location-views"]  # All that Coz can read.
        subprocess.run(["g++", *flags, SOURCE, "-o", program], check=True)
    return program


def real_gains(folder: Path, shape: str, rounds: int) -> dict[Edit, float]:
    programs = [build(folder), *(build(folder, *edit) for edit in EDITS)]
    before, *after = race([[program, shape] for program in programs], folder, rounds)
    return {edit: 1 - ratio_of(times, before).median for edit, times in zip(EDITS, after)}


def estimates(folder: Path, shape: str, budget: str) -> tuple[str, dict[Edit, str]]:
    """The function that is ranked first, and each estimate with its interval."""
    options = ["--causal", "--budget", budget, "--evidence", "timer", "--format", "json", "-o", "-"]
    words: list[str | Path] = [ADVISOR, *options, build(folder), shape]
    report = json.loads(subprocess.run(words, cwd=folder, stdout=subprocess.PIPE).stdout)
    ranked = report["causal"]["ranked"]
    names = [re.sub(r".*::|\(long\)", "", code.get("function", "")) for code in ranked]
    return names[0], {
        (name, int(gain["factor"])): "{:.0f} ({:.0f} to {:.0f})".format(
            *(100 * gain[key] for key in ("gain", "low", "high"))
        )
        for name, code in zip(names, ranked)
        for gain in code["gains"]
    }


def coz_seconds(folder: Path, shape: str, function: str, factor: int, rounds: int) -> float:
    """The length that Coz gives a whole run with that function's loop sped up."""
    lines = SOURCE.read_text().splitlines()
    line = next(n for n, text in enumerate(lines, 1) if text.endswith(f"// {function}"))
    log = folder / "profile.coz"
    log.unlink(missing_ok=True)
    options = ["--end-to-end", "--fixed-line", f"{SOURCE.name}:{line}"]
    options += ["--fixed-speedup", str(100 - 100 // factor), "-o", str(log)]
    for _ in range(rounds):
        words: list[str | Path] = ["coz", "run", *options, "---", build(folder), shape]
        subprocess.run(words, capture_output=True, check=True)
    return statistics.median(int(n) for n in re.findall(r"\tduration=(\d+)", log.read_text())) / 1e9


def coz_gains(folder: Path, shape: str, rounds: int) -> dict[Edit, str]:
    before = coz_seconds(folder, shape, "hot", 1, rounds)
    return {
        edit: f"{100 - 100 * coz_seconds(folder, shape, *edit, rounds) / before:.0f}"
        for edit in EDITS
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--coz", action="store_true")
    parser.add_argument("--budget", default="10s")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("shapes", nargs="*")
    options = parser.parse_intermixed_args()
    folder: Path = options.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)

    print("| Shape | Ranked first | Edit | Real gain | `--causal` | Coz |")
    print("|---|---|---|---|---|---|")
    for shape in options.shapes or subprocess.check_output(build(folder), text=True).split():
        real = real_gains(folder, shape, options.rounds)
        first, ours = estimates(folder, shape, options.budget)
        coz = coz_gains(folder, shape, options.rounds) if options.coz else {}
        for edit in EDITS:
            cells = [shape, first, "{} {}x".format(*edit), f"{100 * real[edit]:.0f}"]
            print("|", " | ".join([*cells, ours.get(edit, ""), coz.get(edit, "")]), "|", flush=True)


if __name__ == "__main__":
    main()
