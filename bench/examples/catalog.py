"""The programs in examples/, and what their comments say about them."""

import re
from dataclasses import dataclass
from pathlib import Path

from bench.debian import ROOT

MARKER = re.compile(r"/[/*] Hot (loop|nest|test|copy)")


@dataclass(frozen=True)
class Example:
    # A source file, or the folder of a CMake project.
    path: Path

    def __str__(self) -> str:
        return f"{self.rule}/{self.name}"

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def rule(self) -> str:
        return self.path.parent.name

    @property
    def manual_edit(self) -> Path | None:
        patch = self.path.with_suffix(".patch")
        return patch if patch.exists() else None

    @property
    def is_advice(self) -> bool:
        return self.setting("Expect") == ["advice"]

    def texts(self) -> dict[Path, str]:
        files = sorted(self.path.rglob("*")) if self.path.is_dir() else [self.path]
        return {path: path.read_text() for path in files if path.is_file()}

    def mentions(self, word: str) -> bool:
        return any(word in text for text in self.texts().values())

    def setting(self, key: str) -> list[str]:
        """The words of comments such as `// Flags: -fopenmp`."""
        text = "".join(self.texts().values())
        return " ".join(re.findall(rf"^(?://|#) {key}: (.*)", text, re.MULTILINE)).split()

    def hot_statements(self) -> list[tuple[Path, range]]:
        """The file, within the rule's folder, and the line numbers of each marked statement."""
        found = []
        for path, text in self.texts().items():
            lines = text.splitlines()
            for index, line in enumerate(lines):
                if MARKER.search(line):
                    found.append((path.relative_to(self.path.parent), statement(lines, index + 1)))
        return found


def statement(lines: list[str], first: int) -> range:
    while lines[first].startswith("#"):
        first += 1
    indent = lines[first].removesuffix(lines[first].lstrip())
    end = first + 1
    while not lines[end] or lines[end].startswith((indent + " ", indent + "}", "#")):
        end += 1
    return range(first + 1, end + 1)


def select(words: list[str]) -> list[Example]:
    """The examples with these names or rules; all of them if there are no words."""
    # examples/release shows the CMake package, not a rule.
    paths = sorted(set(ROOT.glob("examples/*/*")) - set(ROOT.glob("examples/release/*")))
    examples = [Example(path) for path in paths if path.is_dir() or path.suffix in (".c", ".cpp")]
    for word in words:
        if not any(word in (example.name, example.rule) for example in examples):
            raise SystemExit(f"examples/ has no program or rule called '{word}'.")
    return [each for each in examples if not words or each.name in words or each.rule in words]
