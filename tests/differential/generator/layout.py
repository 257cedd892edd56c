"""Statements as a tree, and as text in one of the styles that people write."""

from dataclasses import dataclass

from .dice import Dice


@dataclass
class Block:
    head: str
    body: list["Block | str"]


Code = Block | str


class Layout:
    def __init__(self, dice: Dice) -> None:
        self._dice = dice
        self._indent = dice.pick(["  ", "    ", "\t"])
        self._always_braces = dice.chance(0.5)
        self._braces_on_own_line = dice.chance(0.2)

    def lines(self, code: list[Code]) -> list[str]:
        return [line for each in code for line in self._statement(each)]

    def _comment(self) -> str:
        if not self._dice.odd(0.5):
            return ""
        return self._dice.pick([" // for (;;) {", " /* } */", " // ends;"])

    def _statement(self, code: Code) -> list[str]:
        if isinstance(code, str):
            return [code + self._comment()]
        body = [self._indent + line for line in self.lines(code.body)]
        is_control = code.head.startswith(("for ", "if ", "else"))
        if is_control and len(code.body) == 1 and not self._always_braces:
            return [code.head + self._comment(), *body]
        if self._braces_on_own_line:
            return [code.head + self._comment(), "{", *body, "}"]
        return [code.head + " {" + self._comment(), *body, "}"]
