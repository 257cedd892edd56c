"""Takes an example through the steps that a user would: build it, ask for advice, apply it."""

import json
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.debian import ROOT
from bench.examples.catalog import Example
from bench.timing import Command

COMPILERS = {
    "gcc": {".c": "gcc", ".cpp": "g++"},
    "clang": {".c": "clang-22", ".cpp": "clang++-22"},
}
FLAGS = ["-O2", "-g", "-Wall", "-Wextra", "-Wshadow", "-Werror"]

Json = dict[str, Any]


class Failure(Exception):
    pass


@dataclass(frozen=True)
class Advice:
    report: Json
    program_output: str
    # From the program's last output, which it flushes as it exits, to the exit of tma-advise.
    delay_seconds: float


def results_in(output: str) -> list[str]:
    return [line for line in output.splitlines() if "seconds" not in line]


class Trial:
    """A copy of one example, in a repository of its own, and one compiler."""

    def __init__(self, example: Example, compiler: str, tool: Path, directory: Path) -> None:
        self.example = example
        self.compilers = COMPILERS[compiler]
        self.tool = tool
        self.top = directory
        self.directory = directory / example.rule
        shutil.rmtree(directory, ignore_errors=True)
        self.directory.mkdir(parents=True)
        shutil.copy(ROOT / "examples/support.h", directory)
        self.run(["git", "init", "--quiet"])
        self.restore()

    def restore(self) -> None:
        """Undoes all edits."""
        for path, text in self.example.texts().items():
            copy = self.directory / path.relative_to(self.example.path.parent)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_text(text)

    def run(self, command: Command) -> str:
        result = subprocess.run(command, cwd=self.directory, capture_output=True, text=True)
        if result.returncode != 0:
            words = " ".join(map(str, command))
            raise Failure(f"{words} failed:\n{result.stdout}{result.stderr}")
        return result.stdout

    def build(self, variant: str, *more_flags: str) -> Path:
        """Builds the sources as they are now."""
        flags = [*FLAGS, *self.example.setting("Flags"), *more_flags]
        source = self.example.path
        if source.is_file():
            self.run([self.compilers[source.suffix], *flags, source.name, "-lm", "-o", variant])
            return self.directory / variant
        configure = ["cmake", "-G", "Ninja", "-S", source.name, "-B", variant]
        for language, suffix in (("C", ".c"), ("CXX", ".cpp")):
            configure.append(f"-DCMAKE_{language}_COMPILER={self.compilers[suffix]}")
            configure.append(f"-DCMAKE_{language}_FLAGS={' '.join(flags)}")
        self.run(configure)
        self.run(["cmake", "--build", variant])
        tree = self.directory / variant
        return next(path for path in tree.rglob(source.name) if path.is_file())

    def build_trained(self, variant: str) -> Path:
        """Builds with instrumented PGO, trained on the very run that is timed."""
        counts = self.top / "counts"
        self.run([self.build(variant, f"-fprofile-generate={counts}")])
        if raw := list(counts.glob("*.profraw")):
            self.run(["llvm-profdata-22", "merge", "-o", counts / "default.profdata", *raw])
        # Threads race on GCC's counters.
        return self.build(variant, f"-fprofile-use={counts}", "-fprofile-correction", "-w")

    def options(self) -> list[str]:
        return [word for name in self.example.setting("Assume") for word in ("--assume", name)]

    def advise(self, *arguments: str | Path) -> Advice:
        """The arguments end with the program's command."""
        report = self.top / "report.json"
        command: Command = [self.tool, "--format", "json", "-o", report, *self.options()]
        with subprocess.Popen(
            [*command, *arguments], cwd=self.directory, stdout=subprocess.PIPE
        ) as process:
            assert process.stdout
            lines = [(line, time.perf_counter()) for line in process.stdout]
        finished = time.perf_counter()
        if process.returncode != 0 or not lines:
            raise Failure(f"tma-advise exited with {process.returncode} after {len(lines)} lines")
        output = b"".join(line for line, _ in lines).decode()
        return Advice(json.loads(report.read_text()), output, finished - lines[-1][1])

    def is_about_hot_statement(self, finding: Json) -> bool:
        return any(
            (self.directory / path).samefile(finding["file"])
            and finding["line"] <= lines[-1]
            and finding["end_line"] >= lines[0]
            for path, lines in self.example.hot_statements()
        )

    def expected_finding(self, advice: Advice) -> Json:
        """The rule's first finding, which must be as the example says."""
        findings = [each for each in advice.report["findings"] if each["rule"] == self.example.rule]
        if not findings:
            raise Failure(f"no finding:\n{json.dumps(advice.report, indent=2)}")
        first: Json = findings[0]
        safeties = ["advice"] if self.example.is_advice else ["proven", "guarded"]
        safeties += ["assumed"] if self.example.setting("Assume") else []
        if not self.is_about_hot_statement(first):
            raise Failure(f"the finding is not at the marker:\n{json.dumps(first, indent=2)}")
        if first["safety"] not in safeties:
            raise Failure(f"the finding is not {safeties[0]}:\n{json.dumps(first, indent=2)}")
        return first

    def apply_first_fixes(self) -> None:
        """Applies the rule's patch for the latest run."""
        patch = self.top / "fix.patch"
        choice = ["--rules", self.example.rule, *self.options()]
        self.run([self.tool, "report", "--format", "patch", "-o", patch, *choice])
        self.run(["git", "apply", "--whitespace=error", patch])

    def apply_manual_edit(self, patch: Path) -> None:
        self.restore()
        self.run(["git", "apply", patch])

    def build_edited(self, variant: str, advice: Advice) -> Path:
        """Builds the edited sources, which must give the results of the advised run."""
        program = self.build(variant)
        if results_in(output := self.run([program])) != results_in(advice.program_output):
            raise Failure(f"the {variant} program prints {output}, not {advice.program_output}")
        return program
