"""Builds kernels beside their edits under the sanitizers, and has the harness compare them."""

import os
import re
import subprocess
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from .advice import Edit
from .generator.kernel import Source
from .program import C, INPUTS, Language

FLAGS = ["-Wall", "-Wextra", "-ffp-contract=off"]
SANITIZED = ["-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize=vptr",
             "-fsanitize-undefined-trap-on-error"]
# Nothing then tells an original that overflows, so overflow must be defined.
OPTIMIZED = ["-O2", "-fwrapv"]
ASAN_OPTIONS = "detect_leaks=0:symbolize=0:malloc_context_size=0:quarantine_size_mb=4"
DIAGNOSTIC = re.compile(r"^(k\w+):\d+:\d+: (error|warning): (.*?)(\[-W.*\])?$", re.MULTILINE)


@dataclass(frozen=True)
class Compiler:
    c: str
    cxx: str
    flags: tuple[str, ...]

    def command(self, language: Language, optimize: bool = False) -> list[str]:
        return [self.c if language is C else self.cxx, *language.flags, *FLAGS,
                *(OPTIMIZED if optimize else SANITIZED), *self.flags]

    def build_harness(self, folder: Path) -> Path:
        harness = folder / f"harness-{self.c}.o"
        subprocess.run([self.c, "-O2", "-c", INPUTS / "harness.c", "-o", harness], check=True)
        return harness


COMPILERS = [
    Compiler("gcc", "g++", ("-fno-diagnostics-show-caret",)),
    Compiler("clang-22", "clang++-22", ("-fno-caret-diagnostics", "-ferror-limit=0")),
]


@dataclass
class Outcome:
    faults: dict[Edit, str] = field(default_factory=dict)
    # For each of the other edits, on how many inputs it agreed with the original.
    agreements: list[int] = field(default_factory=list)


def comparison_program(sources: dict[str, Source], edits: list[Edit]) -> str:
    """Each kernel counts as a file of its own, so that diagnostics name it."""
    kernels = {edit.kernel: sources[edit.kernel].text for edit in edits}
    pairs = []
    for edit in edits:
        kernels[edit.name] = re.sub(rf"\b{edit.kernel}(?!\d)", edit.name, edit.text)
        source = sources[edit.kernel]
        least, most = (", ".join(map(str, sizes)) for sizes in (source.least, source.most))
        runs = f"{edit.kernel}_run, {edit.name}_run"
        pairs.append(f'  {{"{edit.name}", {runs}, {{{least}}}, {{{most}}}}},\n')
    return "".join([
        *dict.fromkeys(edit.includes for edit in edits),
        *(f'\n#line 1 "{name}"\n{text}' for name, text in kernels.items()),
        '\n#line 1 "pairs"\nconst struct Pair pairs[] = {\n', *pairs, "  {0, 0, 0, {0}, {0}}};\n",
    ])


def new_diagnostics(output: str, edits: list[Edit]) -> dict[Edit, str]:
    """Errors, and kinds of warning that the original does not have."""
    kinds: dict[str, dict[str, str]] = defaultdict(dict)
    for name, severity, message, option in DIAGNOSTIC.findall(output):
        kinds[name].setdefault(option or severity, f"{severity}: {message}{option}")
    return {
        edit: message
        for edit in edits
        for kind, message in sorted(kinds[edit.name].items())
        if kind == "error" or kind not in kinds[edit.kernel]
    }


class Comparison:
    def __init__(self, command: list[str], harness: Path, file: Path) -> None:
        self._command, self._harness, self._file = command, harness, file
        self._executable = file.with_suffix("")

    def run(self, sources: dict[str, Source], edits: list[Edit]) -> Outcome:
        outcome = Outcome()
        edits = self._build(sources, edits, outcome)
        done = 0
        while done < len(edits):
            done = self._run_from(done, edits, outcome)
        return outcome

    def _build(self, sources: dict[str, Source], edits: list[Edit], outcome: Outcome) -> list[Edit]:
        """Returns the edits that are in the executable."""
        while edits:
            self._file.write_text(comparison_program(sources, edits))
            command = [*self._command, str(self._file), str(self._harness)]
            build = subprocess.run([*command, "-o", str(self._executable)],
                                   capture_output=True, text=True)
            faults = new_diagnostics(build.stderr, edits)
            outcome.faults.update(faults)
            if build.returncode == 0:
                break
            if not faults:
                raise RuntimeError(f"{self._file} does not compile:\n{build.stderr}")
            edits = [edit for edit in edits if edit not in faults]
        return edits

    def _run_from(self, first: int, edits: list[Edit], outcome: Outcome) -> int:
        """Returns where to go on."""
        run = subprocess.run([self._executable, str(first)], capture_output=True, text=True,
                             env={**os.environ, "ASAN_OPTIONS": ASAN_OPTIONS})
        verdicts = [line.split(" ", 1)[1] for line in run.stdout.splitlines()]
        if first + len(verdicts) < len(edits):
            summary = re.search("SUMMARY: (.*)", run.stderr)
            verdicts.append(summary[1] if summary else f"ends with status {run.returncode}")
        for edit, verdict in zip(edits[first:], verdicts):
            if verdict.startswith("agrees"):
                outcome.agreements.append(int(verdict.split()[1]))
            else:
                outcome.faults[edit] = verdict
        return first + len(verdicts)
