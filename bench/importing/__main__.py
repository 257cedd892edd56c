"""Times `tma-advise import` against `perf report --stdio` on a large perf.data.

    python3 -m bench.importing FOLDER [--stacks none|fp|dwarf] [--megabytes 500] [--rounds 3]

The file is a real recording of a program with deep, varied stacks, whose samples are repeated at
later times until it has the size. It is kept in FOLDER, and is made only if it is not there.
"""

import argparse
import os
import struct
import subprocess
from pathlib import Path

from bench.timing import Command, compare

ROOT = Path(__file__).resolve().parents[2]
SAMPLE, FINISHED_ROUND, EXIT = 9, 68, 4
TIME_IN_SAMPLE = 24  # After the header, the address and the thread.
DATA_IN_HEADER = 40


def record(folder: Path, stacks: str) -> bytes:
    source = Path(__file__).with_name("subject.cpp")
    build: Command = ["g++", "-O2", "-g", "-fno-omit-frame-pointer", source, "-o", "subject"]
    subprocess.run(build, cwd=folder, check=True)
    options = [] if stacks == "none" else ["--call-graph", stacks]
    perf = ["perf", "record", "-q", "-e", "cpu-clock", "-o", "short.data", *options, "./subject"]
    subprocess.run(perf, cwd=folder, check=True)
    return (folder / "short.data").read_bytes()


def lengthen(short: bytes, megabytes: int, to: Path) -> None:
    start, size = struct.unpack_from("<QQ", short, DATA_IN_HEADER)
    others, samples, places = bytearray(), bytearray(), []
    at = start
    while at < start + size:
        kind, _, length = struct.unpack_from("<IHH", short, at)
        end = at + length
        if kind == SAMPLE:
            places.append((len(samples) + TIME_IN_SAMPLE) // 8)
            samples += short[at:end]
        elif kind not in (EXIT, FINISHED_ROUND):
            others += short[at:end]
        at = end
    words = memoryview(samples).cast("Q")
    span = max(words[p] for p in places) - min(words[p] for p in places) + 1

    with to.open("wb") as out:
        out.write(short[:start] + others)
        while out.tell() < megabytes * 1_000_000:
            out.write(samples + struct.pack("<IHH", FINISHED_ROUND, 0, 8))
            for place in places:
                words[place] += span
        growth = out.tell() - start - size
        features = bytearray(short[at:])
        for entry in range(int.from_bytes(short[72:104], "little").bit_count()):
            (offset,) = struct.unpack_from("<Q", features, 16 * entry)
            struct.pack_into("<Q", features, 16 * entry, offset + growth)
        out.write(features)
        out.seek(DATA_IN_HEADER + 8)
        out.write(struct.pack("<Q", size + growth))


def peak_megabytes(command: Command, folder: Path) -> float:
    quiet = subprocess.DEVNULL
    child = subprocess.Popen(command, cwd=folder, stdout=quiet, stderr=quiet)
    return int(os.wait4(child.pid, 0)[2].ru_maxrss) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--stacks", choices=("none", "fp", "dwarf"), default="none")
    parser.add_argument("--megabytes", type=int, default=500)
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    folder = given.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    data = folder / f"{given.stacks}-{given.megabytes}.data"
    if not data.exists():
        lengthen(record(folder, given.stacks), given.megabytes, data)

    ours: Command = [ROOT / "build/bin/tma-advise", "import", "-o", "imported.profile", data]
    perf: Command = ["perf", "report", "--stdio", "-i", data]
    if given.rounds:
        ratio = compare(perf, ours, folder, given.rounds)
        print(f"{data.name}: perf report {ratio.baseline_seconds:.1f} s; import {ratio} of it")
    print(f"peak memory of import: {peak_megabytes(ours, folder):.0f} MB")


if __name__ == "__main__":
    main()
