"""Takes an example through the steps that a user would: build it, ask for advice, apply it."""

import json
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.debian import ROOT
from bench.timing import Command

COMPILERS = {
    "gcc": {".c": "gcc", ".cpp": "g++"},
    "clang": {".c": "clang-22", ".cpp": "clang++-22"},
}
FLAGS = ["-O2", "-g", "-Wall", "-Wextra", "-Wshadow", "-Werror"]
MARKER = "Hot nest"
SOURCES = {
    path.stem: path for path in sorted(ROOT.glob("examples/*.c*")) if MARKER in path.read_text()
}


class Failure(Exception):
    pass


@dataclass(frozen=True)
class Advice:
    report: dict[str, Any]
    program_output: str
    # From the program's last output, which it flushes as it exits, to the exit of tma-advise.
    delay_seconds: float


def marked_lines(source: Path) -> range:
    """The numbers of the lines of the statement that follows the marker."""
    lines = source.read_text().splitlines()
    first = next(index for index, line in enumerate(lines) if MARKER in line) + 1
    indent = lines[first].removesuffix(lines[first].lstrip())
    end = first + 1
    while not lines[end] or lines[end].startswith((indent + " ", indent + "}")):
        end += 1
    return range(first + 1, end + 1)


class Example:
    """A copy of one program, in a repository of its own."""

    def __init__(self, name: str, compiler: str, tool: Command, scratch: Path) -> None:
        self.directory = scratch / f"{name}-{compiler}"
        self.source = self.directory / SOURCES[name].name
        self.compiler = COMPILERS[compiler][self.source.suffix]
        self.tool = tool
        self.directory.mkdir(parents=True)
        for path in (SOURCES[name], ROOT / "examples/support.h"):
            shutil.copy(path, self.directory)
        self.run(["git", "init", "--quiet"])

    def run(self, command: Command) -> str:
        result = subprocess.run(command, cwd=self.directory, capture_output=True, text=True)
        if result.returncode != 0:
            raise Failure(f"{' '.join(map(str, command))} failed:\n{result.stderr}")
        return result.stdout

    def build(self, name: str, *flags: str) -> Path:
        self.run([self.compiler, *FLAGS, *flags, self.source.name, "-lm", "-o", name])
        return self.directory / name

    def advise(self, *program: str | Path) -> Advice:
        report = self.directory / "report.json"
        command: Command = [*self.tool, "--format", "json", "-o", report, *program]
        with subprocess.Popen(command, cwd=self.directory, stdout=subprocess.PIPE) as process:
            assert process.stdout
            lines = [(line, time.perf_counter()) for line in process.stdout]
        finished = time.perf_counter()
        if process.returncode != 0 or not lines:
            raise Failure(f"tma-advise exited with {process.returncode} after {len(lines)} lines")
        output = b"".join(line for line, _ in lines).decode()
        return Advice(json.loads(report.read_text()), output, finished - lines[-1][1])

    def safe_finding(self, advice: Advice) -> dict[str, Any]:
        """The first finding, which must be a safe interchange of the marked nest."""
        findings: list[dict[str, Any]] = advice.report["findings"]
        if not findings:
            raise Failure(f"no finding:\n{json.dumps(advice.report, indent=2)}")
        first, nest = findings[0], marked_lines(self.source)
        expectations = {
            "is not an interchange": first["rule"] == "loop-interchange",
            "is in another file": self.source.samefile(first["file"]),
            "is outside the marked nest": first["line"] in nest and first["end_line"] in nest,
            "has no safe fix": first["safety"] in ("proven", "guarded") and "fix" in first,
        }
        for complaint, holds in expectations.items():
            if not holds:
                raise Failure(f"the first finding {complaint}:\n{json.dumps(first, indent=2)}")
        return first

    def build_fixed(self, advice: Advice) -> Path:
        """Applies the patch for the latest run, whose output the result must reproduce."""
        self.run([*self.tool, "report", "--format", "patch", "-o", "fix.patch"])
        self.run(["git", "apply", "--whitespace=error", "fix.patch"])
        fixed = self.build("fixed")
        if (output := self.run([fixed])) != advice.program_output:
            raise Failure(f"the edit changed the output from {advice.program_output} to {output}")
        return fixed
