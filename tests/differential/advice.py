"""Asks the tool under test for every edit that it offers as safe."""

import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from .program import Language, Program

# Best first.
LEVELS = ["proven", "guarded", "assumed", "advice", "nothing"]
CANDIDATES = 4
TIMEOUT_SECONDS = 300


@dataclass(frozen=True)
class Edit:
    kernel: str
    candidate: int
    includes: str
    text: str

    @property
    def name(self) -> str:
        return f"{self.kernel}c{self.candidate}"


@dataclass
class Advice:
    levels: dict[str, str] = field(default_factory=dict)
    edits: list[Edit] = field(default_factory=list)
    # What the tool said as it died, by kernel.
    crashes: dict[str, str] = field(default_factory=dict)


class Adviser:
    def __init__(self, tool: list[str], language: Language, folder: Path) -> None:
        self._tool, self._language = tool, language
        self._original = folder / f"original{language.suffix}"
        self._fixed = folder / f"fixed{language.suffix}"
        self._advice = Advice()

    def advise(self, program: Program) -> Advice:
        self._advice = Advice(dict.fromkeys(program.kernels, LEVELS[-1]))
        latest = dict(program.kernels)
        for candidate in range(CANDIDATES):
            # A kernel whose candidates have run out gets its last one again.
            edits = [e for e in self._edits(program, candidate) if e.text != latest[e.kernel]]
            self._advice.edits += edits
            latest.update((edit.kernel, edit.text) for edit in edits)
            program = program.only(edit.kernel for edit in edits)
        return self._advice

    def _edits(self, program: Program, candidate: int) -> list[Edit]:
        if not program.kernels:
            return []
        self._original.write_text(program.text())
        command = [*self._tool, str(self._original), "-o", str(self._fixed)]
        command += ["--candidate", str(candidate), "--", *self._language.flags, "-w"]
        run = subprocess.run(["timeout", "-v", str(TIMEOUT_SECONDS), *command],
                             capture_output=True, text=True)
        if run.returncode != 0:
            return self._edits_around_crash(program, candidate, run)
        levels = self._advice.levels
        for line, level in re.findall(r"^(\d+): (\w+):", run.stdout, re.MULTILINE):
            name = program.kernel_at(int(line))
            levels[name] = min(levels[name], level, key=LEVELS.index)
        fixed = Program.parse(self._fixed.read_text())
        return [Edit(name, candidate, fixed.includes, text) for name, text in fixed.kernels.items()]

    def _edits_around_crash(self, program: Program, candidate: int,
                            run: subprocess.CompletedProcess[str]) -> list[Edit]:
        names = list(program.kernels)
        if len(names) == 1:
            self._advice.crashes[names[0]] = f"the tool ends with {run.returncode}\n{run.stderr}"
            return []
        halves = names[: len(names) // 2], names[len(names) // 2:]
        return [edit for half in halves for edit in self._edits(program.only(half), candidate)]
