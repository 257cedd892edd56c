"""Measures what the compiler plugin adds to the compile of a file that has no hot code.

    python3 -m bench.plugin [--rounds 100] [PROFILE...]

Each profile is tried on a C file of some lines and on a C++ file with standard headers. The
default is a recording of a program that has a new call stack in nearly every sample.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

from bench.debian import ROOT
from bench.timing import Command, compare, wall_seconds

PLUGIN = ROOT / "build/lib/libTmaPlugin.so"
COLD_FILES = [
    ROOT / "examples/aos-to-soa/particles.c",
    ROOT / "examples/avoid-copy/leaderboard.cpp",
]


def record_many_stacks(folder: Path) -> Path:
    source, profile = Path(__file__).with_name("stacks.c"), folder / "stacks.profile"
    subprocess.run(["gcc", "-O0", "-g", source, "-o", folder / "stacks"], check=True)
    advisor = ROOT / "build/bin/tma-advise"
    wall_seconds([advisor, "record", "-o", profile, folder / "stacks"], folder)
    return profile


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("profiles", type=Path, nargs="*")
    options = parser.parse_args()
    print("| Profile | File | Without the plugin | With it, as a ratio | The first time |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for profile in options.profiles or [record_many_stacks(folder)]:
            for source in COLD_FILES:
                plain: Command = ["clang-22", "-O2", "-g", "-c", source]
                named = f"-fplugin-arg-tma-profile={profile.resolve()}"
                advised = [*plain, f"-fplugin={PLUGIN}", named]
                # The first compile after a recording reads the profile for all the others.
                profile.touch()
                first = wall_seconds(advised, folder)
                rounds = max(options.rounds // (5 if source.suffix == ".cpp" else 1), 6)
                ratio = compare(plain, advised, folder, rounds)
                print(
                    f"| {profile.stat().st_size / 1e3:,.0f} kB | {source.name}"
                    f" | {ratio.baseline_seconds * 1e3:.0f} ms | {ratio} | {first * 1e3:.0f} ms |"
                )


if __name__ == "__main__":
    main()
