"""Many kernels as one file, and back."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

INPUTS = Path(__file__).resolve().with_name("Inputs")
MARKER = "// kernel "


@dataclass(frozen=True)
class Language:
    suffix: str
    standard: str
    includes: str

    @property
    def flags(self) -> list[str]:
        return [f"-std={self.standard}", f"-I{INPUTS}"]


C = Language(".c", "gnu17", '#include <stddef.h>\n#include "harness.h"\n')
CXX = Language(".cpp", "c++20", '#include <stddef.h>\n#include "containers.h"\n')


@dataclass(frozen=True)
class Program:
    includes: str
    kernels: dict[str, str]

    @staticmethod
    def parse(text: str) -> "Program":
        includes, *parts = re.split(rf"^{MARKER}(\w+)\n", text, flags=re.MULTILINE)
        return Program(includes, dict(zip(parts[::2], parts[1::2])))

    def text(self) -> str:
        kernels = (f"{MARKER}{name}\n{text}" for name, text in self.kernels.items())
        return self.includes + "".join(kernels)

    def only(self, names: Iterable[str]) -> "Program":
        return Program(self.includes, {name: self.kernels[name] for name in names})

    def kernel_at(self, line: int) -> str:
        line -= self.includes.count("\n")
        for name, text in self.kernels.items():
            line -= 1 + text.count("\n")
            if line <= 0:
                return name
        raise ValueError("the line is past the end of the program")
