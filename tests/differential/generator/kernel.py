"""The function around a nest: its sizes, its parameters, and the caller that supplies them."""

from collections import Counter
from dataclasses import dataclass
from enum import Enum, auto

from .dice import Dice
from .layout import Block, Code, Layout

AXES = 4
# The largest sizes of the harness's ordinary trials, and of its long ones.
SMALL, LONG = 9, 2050


@dataclass(frozen=True)
class Type:
    name: str
    size: int
    is_signed: bool = True
    is_floating: bool = False

    def __str__(self) -> str:
        return self.name


INT, LONG_INT, SHORT = Type("int", 4), Type("long", 8), Type("short", 2)
UNSIGNED, SIZE = Type("unsigned", 4, False), Type("size_t", 8, False)
BYTE = Type("unsigned char", 1, False)
FLOAT, DOUBLE = Type("float", 4, is_floating=True), Type("double", 8, is_floating=True)
NARROW = [SHORT, BYTE, Type("unsigned short", 2, False), Type("signed char", 1)]
INDEX_TYPES = [INT] * 5 + [SIZE] * 3 + [LONG_INT, UNSIGNED]
ELEMENT_TYPES = [DOUBLE, FLOAT, INT] * 3 + [UNSIGNED, LONG_INT, SIZE, BYTE] + NARROW


@dataclass(eq=False)
class Axis:
    """A size that loops count up to and that arrays have as a dimension."""

    size: str
    type: Type
    supplied: str
    constant: int | None = None
    least: int = 0
    most: int = LONG


class Form(Enum):
    FUNCTION = auto()
    STRUCT = auto()
    METHOD = auto()
    LAMBDA = auto()
    TEMPLATE = auto()


@dataclass(frozen=True)
class Source:
    """Every name at file scope starts with `name`, and `name_run` calls the kernel."""

    name: str
    text: str
    least: list[int]
    most: list[int]


class Kernel:
    def __init__(self, name: str, dice: Dice, is_cxx: bool) -> None:
        self.name, self.dice, self.is_cxx = name, dice, is_cxx
        self.form = dice.pick([Form.FUNCTION] * 4 + (list(Form) if is_cxx else [Form.STRUCT]))
        self.axes: list[Axis] = []
        self.file_scope: list[str] = []
        self.setup: list[Code] = []
        self.before: list[Code] = []
        self.after: list[Code] = []
        self.may_throw = False
        self.counts_outside = dice.chance(0.1 if is_cxx else 0.3)
        self.outside_counters: dict[str, Type] = {}
        self._index_type = dice.pick(INDEX_TYPES)
        self._element_type = dice.pick(ELEMENT_TYPES)
        self._parameters: list[tuple[str, str]] = []
        self._stems: Counter[str] = Counter()

    def index_type(self) -> Type:
        return self.dice.pick(INDEX_TYPES + NARROW) if self.dice.odd() else self._index_type

    def element_type(self) -> Type:
        return self.dice.pick(ELEMENT_TYPES) if self.dice.odd(2) else self._element_type

    def fresh(self, stem: str) -> str:
        self._stems[stem] += 1
        return stem + (str(self._stems[stem]) if self._stems[stem] > 1 else "")

    def fresh_global(self, stem: str) -> str:
        return f"{self.name}_{self.fresh(stem)}"

    def parameter(self, stem: str, declarator: str, argument: str) -> str:
        """`declarator` has @ for the name. Returns what the kernel calls the parameter."""
        name = self.fresh(stem)
        self._parameters.append((declarator.replace("@", name), argument))
        return f"job->{name}" if self.form is Form.STRUCT else name

    def variable(self, stem: str, declarator: str) -> str:
        """The same for a variable at file scope."""
        name = self.fresh_global(stem)
        linkage = self.dice.pick(["static ", ""])
        self.file_scope.append(linkage + declarator.replace("@", name) + ";")
        return name

    def declare_outside(self, kind: Type, name: str) -> None:
        """Declares a local before the nest. Its last value may be seen after it."""
        is_live = self.dice.odd(2)
        self.before.append(f"{kind} {name}{' = 1' if is_live else ''};")
        if is_live:
            self.after.append(f"see({name});")

    def add_axis(self, constant: int | None) -> Axis:
        number = len(self.axes)
        stem = "nmpq"[number]
        if constant is not None:
            size = self._constant(stem.upper(), constant)
            axis = Axis(size, INT, str(constant), constant, constant, constant)
        else:
            kind = self.index_type()
            supplied = f"size_of({number})"
            axis = Axis(self._size(stem, kind, supplied), kind, supplied)
            axis.most = LONG if kind.size > 1 else SMALL
        self.axes.append(axis)
        return axis

    def _constant(self, stem: str, value: int) -> str:
        if self.dice.chance(0.3):
            return str(value)
        name = self.fresh_global(stem)
        forms = [f"#define {name} {value}", f"enum {{ {name} = {value} }};"]
        if self.is_cxx:
            forms[1] = f"constexpr int {name} = {value};"
        self.file_scope.append(self.dice.pick(forms))
        return name

    def _size(self, stem: str, kind: Type, supplied: str) -> str:
        if self.dice.chance(0.1):
            name = self.variable(stem, f"{kind} @")
            self.setup.append(f"{name} = {supplied};")
            return name
        return self.parameter(stem, f"{kind} @", f"({kind}){supplied}")

    def keep_small(self) -> None:
        for axis in self.axes:
            axis.most = axis.constant or SMALL

    def source(self, nest: list[Code]) -> Source:
        definition, call = self._definition(self.before + nest + self.after)
        if self.may_throw:
            call = [Block("try", call), "catch (int) { see(-1); }"]
        caller = Block(f"static void {self.name}_run(void)", self.setup + call)
        lines = self.file_scope + Layout(self.dice).lines([*definition, caller])
        spare = AXES - len(self.axes)
        least = [axis.least for axis in self.axes] + [0] * spare
        most = [axis.most for axis in self.axes] + [SMALL] * spare
        return Source(self.name, "\n".join(lines) + "\n", least, most)

    def _definition(self, body: list[Code]) -> tuple[list[Code], list[Code]]:
        """The kernel, and the statements that call it."""
        name = self.name
        declarators = [declarator for declarator, _ in self._parameters]
        arguments = ", ".join(argument for _, argument in self._parameters)
        members: list[Code] = [declarator + ";" for declarator in declarators or ["int unused"]]
        job = f"struct {name}_job job = {{{arguments or 0}}};"
        if self.form is Form.STRUCT:
            function = Block(f"void {name}(struct {name}_job *job)", body)
            return [Block(f"struct {name}_job", members), ";", function], [job, f"{name}(&job);"]
        if self.form is Form.METHOD:
            members.append(Block("void run()", body))
            return [Block(f"struct {name}_job", members), ";"], [job, "job.run();"]
        if self.form is Form.LAMBDA:
            body = [Block("auto work = [&]", body), ";", "work();"]
        prefix = "template <class = void> " if self.form is Form.TEMPLATE else ""
        head = f"{prefix}void {name}({', '.join(declarators) or 'void'})"
        return [Block(head, body)], [f"{name}({arguments});"]
