"""Has the tool edit a program of many cases, and compares the result with the original."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from ..compare import ASAN_OPTIONS, COMPILERS, Compiler
from ..program import C, INPUTS, Language
from .case import Case, case_at, files_of, split_by_case

DIAGNOSTIC = re.compile(
    r"^(?:\./)?(\w+\.\w+):(\d+):\d+: (error|warning): (.*?)(\[-W.*\])?$", re.MULTILINE
)
TIMEOUT_SECONDS = 600


def run(command: list[str], folder: Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        ["timeout", str(TIMEOUT_SECONDS), *command],
        cwd=folder,
        capture_output=True,
        text=True,
        errors="replace",
        env=os.environ | {"ASAN_OPTIONS": ASAN_OPTIONS},
    )


@dataclass
class Behaviour:
    """What one version of a program does, by case."""

    # A kind of warning, or "error", and one message of that kind.
    diagnostics: dict[str, dict[str, str]] = field(default_factory=dict)
    # Only of the cases that ran to their end.
    outputs: dict[str, str] = field(default_factory=dict)
    is_built: bool = False


@dataclass(frozen=True)
class Request:
    rule: str
    walk: str
    candidate: int


@dataclass
class Outcome:
    edited: set[str] = field(default_factory=set)
    faults: dict[str, str] = field(default_factory=dict)


class Trial:
    """One compiler builds and runs each version. The other only checks it, with other macros."""

    def __init__(
        self, cases: list[Case], language: Language, turn: int, tool: list[str], folder: Path
    ) -> None:
        self.cases, self.language, self.tool, self.folder = cases, language, tool, folder
        self.turn = turn
        self.files = files_of(cases, language.suffix)
        self.units = [name for name in self.files if name.endswith(language.suffix)]
        self.original = self._behaviour(self._write("original", self.files))
        self._seen = [self.files]

    def _write(self, version: str, files: dict[str, str]) -> Path:
        folder = self.folder / version
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        for name, text in files.items():
            (folder / name).write_text(text)
        return folder

    def _compile(self, compiler: Compiler, folder: Path, flags: list[str], into: Behaviour) -> bool:
        # Generated code has many statements on a line.
        flags = [*flags, "-Wno-misleading-indentation"]
        result = run([*compiler.command(self.language), *self.units, *flags], folder)
        for name, line, level, message, kind in DIAGNOSTIC.findall(result.stderr):
            case = case_at((folder / name).read_text(), int(line))
            into.diagnostics.setdefault(case, {})[f"{compiler.c} {kind or level}"] = message
        if result.returncode != 0 and not DIAGNOSTIC.search(result.stderr):
            into.diagnostics[""] = {"error": result.stderr[-2000:]}
        return result.returncode == 0

    def _behaviour(self, folder: Path) -> Behaviour:
        seen = Behaviour()
        builder, checker = COMPILERS[self.turn % 2], COMPILERS[(self.turn + 1) % 2]
        support = ["-x", "c++" if self.language is not C else "c", str(INPUTS / "observe.c")]
        self._compile(checker, folder, ["-fsyntax-only", "-DELSEWHERE"], seen)
        seen.is_built = self._compile(builder, folder, [*support, "-o", "program"], seen)
        for case in self.cases if seen.is_built else []:
            if (result := run(["./program", case.name], folder)).returncode == 0:
                seen.outputs[case.name] = result.stdout
        return seen

    def attempt(self, request: Request) -> Outcome:
        """Applies one rule's safe fixes to all cases at once."""
        folder = self._write("edited", self.files)
        options = [
            f"--rules={request.rule}",
            f"--candidate={request.candidate}",
            f"--walk={request.walk}",
            # Its programs have sums that are exact in any order.
            *["--assume"] * (request.rule == "split-reduction"),
        ]
        result = run(
            [*self.tool, *self.units, *options, "--in-place", "--", *self.language.flags], folder
        )
        if result.returncode != 0:
            return Outcome(
                faults={"": f"the tool ends with {result.returncode}: {result.stderr[-2000:]}"}
            )
        files = {name: (folder / name).read_text() for name in self.files}
        if files in self._seen:
            return Outcome()
        self._seen.append(files)
        outcome = Outcome(
            {
                case
                for name, text in files.items()
                for case, part in split_by_case(text).items()
                if part != split_by_case(self.files[name]).get(case)
                and case in self.original.outputs
            }
        )
        edited = self._behaviour(folder)
        for case in outcome.edited if edited.is_built else []:
            if edited.outputs.get(case) != self.original.outputs[case]:
                outcome.faults[case] = (
                    "prints something else" if case in edited.outputs else "fails as it runs"
                )
        for case, kinds in edited.diagnostics.items():
            for kind in kinds.keys() - self.original.diagnostics.get(case, {}).keys():
                outcome.faults[case] = f"{kind}: {kinds[kind]}"
        if not edited.is_built:
            outcome.edited &= outcome.faults.keys()
        return outcome
