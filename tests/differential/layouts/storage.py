"""The ways in which a program may keep an array."""

from dataclasses import dataclass

from ..generator.dice import Dice

C_KINDS = ["array", "malloc", "calloc"]
CXX_KINDS = ["array", "vector", "vector", "vector", "std_array", "new", "unique_ptr"]


@dataclass(frozen=True)
class Storage:
    kind: str
    # "local", "global" or "member"
    place: str

    @staticmethod
    def choose(dice: Dice, is_cxx: bool) -> "Storage":
        place = dice.pick(["local", "local", "global", "member"])
        return Storage(dice.pick(CXX_KINDS if is_cxx else C_KINDS), place)

    def offers(self) -> set[str]:
        return {self.place} | {
            "array": {"array", "range"},
            "malloc": {"heap", "realloc"},
            "calloc": {"heap", "realloc"},
            "vector": {"vector", "range"},
            "std_array": {"range"},
            "new": {"heap"},
            "unique_ptr": set[str](),
        }[self.kind]

    def start(self, array: str) -> str:
        """A pointer to the first element."""
        suffixes = {"vector": ".data()", "std_array": ".data()", "unique_ptr": ".get()"}
        return array + suffixes.get(self.kind, "")

    def declarator(self, element: str, name: str, count: str) -> str:
        return {
            "array": f"{element} {name}[{count}]",
            "vector": f"std::vector<{element}> {name}",
            "std_array": f"std::array<{element}, {count}> {name}",
            "unique_ptr": f"std::unique_ptr<{element}[]> {name}",
        }.get(self.kind, f"{element} *{name}")

    def allocation(self, element: str, array: str, count: str) -> str:
        return {
            "malloc": f"malloc({count} * sizeof({element}))",
            "calloc": f"calloc({count}, sizeof *{array})",
            "vector": f"std::vector<{element}>({count})",
            "new": f"new {element}[{count}]()",
            "unique_ptr": f"std::make_unique<{element}[]>({count})",
        }.get(self.kind, "")

    def path(self, case: str, name: str) -> str:
        """How the case's own function names an array."""
        return f"own.{case}_{name}" if self.place == "member" else f"{case}_{name}"

    def create(self, case: str, elements: dict[str, str], count: str) -> list[str]:
        """Lines that make an array of each name."""
        lines = []
        if self.place == "member":
            fields = " ".join(
                f"{self.declarator(e, f'{case}_{n}', count)};" for n, e in elements.items()
            )
            lines += [f"type struct {case}_own {{ {fields} }};", f"struct {case}_own own;"]
        for name, element in elements.items():
            array = self.path(case, name)
            declarator, value = self.declarator(element, array, count), self.allocation(
                element, array, count
            )
            if self.place == "local":
                is_vector = self.kind == "vector"
                lines.append(
                    declarator + (f"({count});" if is_vector else f" = {value};" if value else ";")
                )
                continue
            lines += [f"global {declarator};"] if self.place == "global" else []
            if value:
                lines.append(
                    f"{array}.resize({count});" if self.kind == "vector" else f"{array} = {value};"
                )
        return lines

    def destroy(self, array: str) -> list[str]:
        if "heap" not in self.offers():
            return []
        return [f"delete[] {array};" if self.kind == "new" else f"free({array});"]
