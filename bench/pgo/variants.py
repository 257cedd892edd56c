"""The builds of one program. Each is a file that is made on first demand, and then kept."""

import os
import shlex
import subprocess
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench import debian
from bench.pgo.programs import Program, expand, prepare
from bench.timing import Command

ADVISOR = debian.ROOT / "build/bin/tma-advise"
LLVM = Path("/usr/lib/llvm-22/bin")

LINES = "-gline-tables-only -fdebug-info-for-profiling -funique-internal-linkage-names"
PROBES = "-fpseudo-probe-for-profiling -funique-internal-linkage-names"
# A profile merges this many runs of the training input, which take about half a minute in all.
REPEATS = 6
SAMPLE_USE = "-fsample-profile-use-profi"
BOLT = "-reorder-blocks=ext-tsp -reorder-functions=cdsort"
SPLITTING = "-split-functions -split-all-cold -split-eh"


class Variants:
    def __init__(self, name: str, program: Program, scratch: Path, jobs: int) -> None:
        self.program, self.jobs = program, jobs
        self.tree = prepare(program, scratch)
        self.folder = scratch / "builds" / name
        self.folder.mkdir(parents=True, exist_ok=True)

    def __getitem__(self, name: str) -> Path:
        """A name is that of a recipe, or NAME.SUFFIX for what a step derives from NAME."""
        path = self.folder / name
        if not path.exists():
            source, _, suffix = name.rpartition(".")
            if source:
                STEPS[suffix](self, self[source], path)
            else:
                RECIPES[name](self, path)
        return path

    def run(self, command: Command, **environment: str) -> str:
        result = subprocess.run(
            command,
            cwd=self.tree,
            env=os.environ | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
        if result.returncode != 0:
            raise SystemExit(f"{command[0]} failed:\n{result.stdout[-3000:]}")
        return result.stdout

    def training(self, binary: Path) -> Command:
        return [binary, *expand(self.program.training, self.tree)]

    def measured(self, binary: Path) -> Command:
        return [binary, *expand(self.program.measured, self.tree)]

    def compile(self, driver: str | Path, flags: list[str], output: Path) -> None:
        command = [driver, "-O2", "-w", *self.program.flags.split(), *flags]
        # GCC keeps each unit's counts beside its object file, where the next build finds them.
        objects = self.folder / f"objects-{Path(driver).name}"
        objects.mkdir(exist_ok=True)

        def compile_unit(source: str) -> Path:
            unit = objects / Path(source).with_suffix(".o").name
            self.run([*command, "-c", source, "-o", unit])
            return unit

        with ThreadPoolExecutor(self.jobs) as pool:
            units = list(pool.map(compile_unit, expand(self.program.sources, self.tree)))
        self.run([*command, *units, "-lm", "-pthread", "-Wl,--emit-relocs", "-o", output])

    def clang_driver(self) -> Path:
        return LLVM / ("clang++" if self.program.is_cxx else "clang")

    def clang(self, output: Path, flags: str, *more: str) -> None:
        self.compile(self.clang_driver(), [*flags.split(), *more], output)

    def gcc(self, output: Path, *flags: str) -> None:
        self.compile("g++" if self.program.is_cxx else "gcc", list(flags), output)

    def bolt(self, output: Path, binary: str, profile: str) -> None:
        settings = f"{BOLT} {SPLITTING}".split()
        data = f"-data={self[f'{binary}.{profile}']}"
        self.run([LLVM / "llvm-bolt", self[binary], data, *settings, "-o", output])


def count_for_clang(v: Variants, binary: Path, output: Path) -> None:
    raw = output.with_suffix(".profraw")
    v.run(v.training(binary), LLVM_PROFILE_FILE=str(raw))
    v.run([LLVM / "llvm-profdata", "merge", raw, "-o", output])


def count_for_gcc(v: Variants, binary: Path, output: Path) -> None:
    v.run(v.training(binary))
    output.touch()


def instrument(v: Variants, binary: Path, output: Path) -> None:
    counts = f"-instrumentation-file={binary}.counts"
    v.run([LLVM / "llvm-bolt", binary, "-instrument", counts, "-o", output])


def count_for_bolt(v: Variants, binary: Path, _: Path) -> None:
    v.run(v.training(v[f"{binary.name}.counting"]))


def record(repeats: int, *options: str) -> "Step":
    def step(v: Variants, binary: Path, output: Path) -> None:
        runs = [f"{output}-{run}" for run in range(repeats)]
        for run in runs:
            v.run([ADVISOR, "record", *options, "-o", run, "--", *v.training(binary)])
        v.run([ADVISOR, "merge", "-o", output, *runs])

    return step


def export(to: str) -> "Step":
    def step(v: Variants, profile: Path, output: Path) -> None:
        v.run([ADVISOR, "export", "-i", profile, "--to", to, "-o", output])

    return step


def list_blocks(v: Variants, data: Path, output: Path) -> None:
    binary = v[data.name.partition(".")[0]]
    v.run([LLVM / "llvm-bolt", binary, f"-data={data}", f"-w={output}", "-o", "/dev/null"])


def with_samples(flags: str, profile: str) -> "Recipe":
    return lambda v, out: v.clang(out, flags, SAMPLE_USE, f"-fprofile-sample-use={v[profile]}")


def with_gcc_counts(v: Variants, output: Path) -> None:
    v["gcc-counting.gcda"]
    v.gcc(output, "-fprofile-use")


def optimize(v: Variants, output: Path) -> None:
    """As a user would: an ordinary build, and one command."""
    plain = v.tree / "plain"
    words: list[str | Path] = [v.clang_driver(), "-O2", "-g", "-w", *v.program.flags.split()]
    words += [*expand(v.program.sources, v.tree), "-lm", "-pthread", "-o", plain]
    v.run(words)
    build = shlex.join(map(str, words))
    v.run([ADVISOR, "optimize", "--pgo", "--build", build, "-o", output, "--", *v.training(plain)])


Step = Callable[[Variants, Path, Path], None]
STEPS: dict[str, Step] = {
    "profdata": count_for_clang,
    "gcda": count_for_gcc,
    "counting": instrument,
    "counts": count_for_bolt,
    "bursts": record(REPEATS),
    "training": record(1, "--training"),
    "timer": record(REPEATS, "--evidence", "timer"),
    "bolt": export("bolt"),
    "clang": export("clang"),
    "gcc": export("gcc"),
    "yaml": list_blocks,
}

Recipe = Callable[[Variants, Path], None]
RECIPES: dict[str, Recipe] = {
    "base": lambda v, out: v.clang(out, LINES),
    "counting": lambda v, out: v.clang(out, "-fprofile-generate"),
    "pgo": lambda v, out: v.clang(out, "", f"-fprofile-use={v['counting.profdata']}"),
    "lines": with_samples(LINES, "base.bursts.clang"),
    "probed": lambda v, out: v.clang(out, f"{LINES} {PROBES}"),
    "probes": with_samples(PROBES, "probed.bursts.clang"),
    "bolt-counted": lambda v, out: v.bolt(out, "base", "counts"),
    "bolt-bursts": lambda v, out: v.bolt(out, "base", "bursts.bolt"),
    "bolt-timer": lambda v, out: v.bolt(out, "base", "timer.bolt"),
    "lines-bolt": lambda v, out: v.bolt(out, "lines", "training.bolt"),
    "probes-bolt": lambda v, out: v.bolt(out, "probes", "training.bolt"),
    "optimized": optimize,
    "gcc": lambda v, out: v.gcc(out, "-g1"),
    "gcc-counting": lambda v, out: v.gcc(out, "-fprofile-generate"),
    "gcc-pgo": with_gcc_counts,
    "gcc-lines": lambda v, out: v.gcc(out, f"-fauto-profile={v['gcc.bursts.gcc']}"),
}
