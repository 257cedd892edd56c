"""A case is a small program around one data structure: a frame, and pieces that use it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from string import Template

from ..generator.dice import Dice

MARKER = "// case "
INCLUDE = '#include "cases.h"'


@dataclass(frozen=True)
class Piece:
    """Lines of code. Those after `type` or `fn` are definitions that the others need."""

    name: str
    lines: tuple[str, ...]
    # What the frame must offer; and "trap", if a careless edit would break it.
    needs: frozenset[str] = frozenset()

    def filled(self, words: dict[str, str]) -> "Piece":
        return replace(self, lines=tuple(Template(line).substitute(words) for line in self.lines))


@cache
def catalog(family: str) -> list[Piece]:
    text = (Path(__file__).parent / "pieces" / f"{family}.txt").read_text()
    pieces = []
    for entry in re.split(r"^== ", text, flags=re.MULTILINE)[1:]:
        head, *lines = entry.strip().splitlines()
        name, *needs = head.split()
        pieces.append(Piece(name, tuple(lines), frozenset(needs)))
    return pieces


def choose_pieces(
    family: str, dice: Dice, name: str, offers: set[str], words: dict[str, str]
) -> list[Piece]:
    """A few ordinary uses and often one trap, since a second would hide behind the first."""
    ordinary = [piece for piece in catalog(family) if piece.needs <= offers]
    traps = [p for p in catalog(family) if "trap" in p.needs and p.needs <= offers | {"trap"}]
    chosen = dice.shuffled(ordinary)[: dice.pick([0, 0, 1, 1, 3])]
    chosen += [dice.pick(traps)] if dice.chance(0.8) else []
    pieces = []
    for number, piece in enumerate(dice.shuffled(chosen)):
        own = {
            "f": f"{name}_f{number}",
            "i": str(dice.pick(range(8))),
            "j": str(dice.pick(range(8))),
        }
        pieces.append(piece.filled(words | own))
    return pieces


@dataclass(frozen=True)
class Case:
    name: str
    setup: Piece
    pieces: tuple[Piece, ...]
    ending: Piece
    # Its functions are in another unit than its main code.
    is_spread: bool = False

    def without(self, piece: Piece) -> "Case":
        return replace(self, pieces=tuple(other for other in self.pieces if other is not piece))

    def sections(self) -> tuple[list[str], list[str], list[str]]:
        """Its lines of the header, of the other unit, and of the main one."""
        header, other, main, body = [], [], [], []
        for line in (
            line for piece in (self.setup, *self.pieces, self.ending) for line in piece.lines
        ):
            kind, _, rest = line.partition(" ")
            if kind == "type":
                header.append(rest)
            elif kind == "global" and self.is_spread:
                header.append(f"extern {re.split(r' = |[(]|;', rest)[0]};")
                main.append(rest)
            elif kind == "fn" and self.is_spread:
                header.append(rest[: rest.index(" {")] + ";")
                other.append(rest)
            elif kind in ("global", "fn"):
                unused = (
                    "__attribute__((unused)) " if line.count("&) {") + line.count("&&) {") else ""
                )
                main.append(f"{unused}static {rest}")
            else:
                body.append(line if line.startswith("#") else f"  {line}")
        return header, other, [*main, f"static void {self.name}(void) {{", *body, "}"]


def files_of(cases: Iterable[Case], suffix: str) -> dict[str, str]:
    """One program, which runs the case that its argument names."""
    names = ["cases.h", f"other{suffix}", f"main{suffix}"]
    texts = [['#pragma once\n#include "observe.h"'], [INCLUDE], [INCLUDE]]
    calls = []
    for case in cases:
        for text, section in zip(texts, case.sections()):
            text += [f"\n{MARKER}{case.name}", *section] if section else []
        calls.append(f'  if (strcmp(argv[argc - 1], "{case.name}") == 0) {case.name}();')
    texts[-1] += [f"\n{MARKER}main", "int main(int argc, char **argv) {", *calls, "  return 0;\n}"]
    return {name: "\n".join(text) + "\n" for name, text in zip(names, texts) if text != [INCLUDE]}


def split_by_case(text: str) -> dict[str, str]:
    _, *parts = re.split(rf"^{MARKER}(\w+)$", text, flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2]))


def case_at(text: str, line: int) -> str:
    names = split_by_case("\n".join(text.splitlines()[:line]))
    return list(names)[-1] if names else ""
