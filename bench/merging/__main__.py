"""Measures the memory and time that `tma-advise merge` takes as its inputs grow in number.

    python3 -m bench.merging FOLDER [--runs 1000] [--] PROGRAM [ARGS...]

The program is recorded that many times into FOLDER, where the profiles are kept for the next time.
Beside each merge stands that of its result alone, which is the least that it could take.
"""

import argparse
import os
import subprocess
import time
from pathlib import Path

from bench.debian import ROOT

ADVISOR = ROOT / "build/bin/tma-advise"


def record(command: list[str], profile: Path) -> Path:
    if not profile.exists():
        words: list[str | Path] = [ADVISOR, "record", "-o", profile, "--", *command]
        subprocess.run(words, capture_output=True, check=True)
    return profile


def merge(profiles: list[Path], output: Path) -> tuple[float, float]:
    """The peak of resident memory in MB, and the time in seconds."""
    listing = output.with_suffix(".list")
    listing.write_text("".join(f"{path}\n" for path in profiles))
    start = time.perf_counter()
    words: list[str | Path] = [ADVISOR, "merge", "-o", output, f"@{listing}"]
    child = subprocess.Popen(words, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        raise SystemExit(f"merging the profiles in {listing} failed")
    return usage.ru_maxrss / 1024, time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("command", nargs="+")
    options = parser.parse_args()
    folder: Path = options.folder
    folder.mkdir(parents=True, exist_ok=True)
    runs = [record(options.command, folder / f"run-{n}") for n in range(options.runs)]

    print("| Profiles | Their files | Result | Peak memory | For the result alone | Time |")
    print("|---|---|---|---|---|---|")
    for count in sorted({min(10**power, len(runs)) for power in range(6)}):
        peak, seconds = merge(runs[:count], folder / "sum")
        alone, _ = merge([folder / "sum"], folder / "again")
        inputs = sum(path.stat().st_size for path in runs[:count]) / 1e6
        result = (folder / "sum").stat().st_size / 1e6
        print(
            f"| {count:,} | {inputs:.2f} MB | {result:.2f} MB | {peak:.1f} MB | {alone:.1f} MB"
            f" | {seconds:.2f} s |"
        )


if __name__ == "__main__":
    main()
