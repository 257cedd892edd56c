"""The kinds of loop. Each keeps its counter within its axis, at any size."""

from dataclasses import dataclass

from .kernel import Axis, Kernel, Type
from .scope import Counter, Scope
from .storage import Array, View, subscripted


@dataclass(frozen=True)
class Range:
    start: str
    test: str
    step: str
    margin: int = 0


class Ranges:
    """Each public method is another way for a counter to run along an axis."""

    def __init__(self, scope: Scope, counter: str, kind: Type, axis: Axis, size: str) -> None:
        self._scope, self._dice, self._type, self._axis = scope, scope.kernel.dice, kind, axis
        self._i, self._n = counter, size
        self._up = self._dice.pick([f"{counter}++", f"++{counter}"] * 3 + [f"{counter} += 1"])

    def whole(self) -> Range:
        i, n = self._i, self._n
        return Range("0", self._dice.pick([f"{i} < {n}"] * 8 + [f"{i} != {n}", f"{n} > {i}"]),
                     self._up)

    def interior(self) -> Range:
        i, n, margin = self._i, self._n, self._dice.pick([1, 1, 2])
        if self._dice.chance(0.3):
            return Range(str(margin), f"{i} + {margin} < {n}", self._up, margin)
        if not (self._type.is_signed and self._axis.type.is_signed):
            self._axis.least = max(self._axis.least, margin + 1)
        test = self._dice.pick([f"{i} < {n} - {margin}", f"{i} <= {n} - {margin + 1}"])
        return Range(str(margin), test, self._up, margin)

    def descending(self) -> Range:
        i, n = self._i, self._n
        if self._type.is_signed:
            return Range(f"({self._type}){n} - 1", f"{i} >= 0", f"{i}--")
        return Range(n, f"{i}-- > 0", "")

    def stepped(self) -> Range:
        i = self._i
        return Range(self._dice.pick("01"), f"{i} < {self._n}", f"{i} += {self._dice.pick('23')}")

    def partial(self) -> Range:
        i, n = self._i, self._n
        other = self._dice.pick(self._scope.kernel.axes).size
        tests = [f"{i} < {n} / 2", f"{i} < {n} && {i} < {other}", f"{i} < {n} % 4"]
        tests += [f"{i} < ({n} < {other} ? {n} : {other})"]
        return Range(self._dice.pick("001"), self._dice.pick(tests), self._up)

    def limited(self) -> Range:
        """The largest value of a type often stands for no limit."""
        i, n, kind = self._i, self._n, self._scope.kernel.index_type()
        largest = f"{2 ** (8 * kind.size - kind.is_signed) - 1}U"
        argument = f"({kind})(size_of(0) % 3 ? {largest} : 3)"
        limit = self._scope.kernel.parameter("limit", f"{kind} @", argument)
        tests = [f"{i} < {n} && {i} {comparison} {limit}" for comparison in ("<", "<=")]
        tests += [f"{i} < ({n} < {limit} ? {n} : {limit})"]
        return Range("0", self._dice.pick(tests), self._up)

    def triangular(self) -> Range:
        i, n, outer = self._i, self._n, self._dice.pick(self._scope.counters)
        within = "" if outer.axis is self._axis else f" && {i} < {n}"
        if self._dice.chance(0.5):
            comparison = self._dice.pick(["<", "<="])
            return Range("0", f"{i} {comparison} {outer.name}{within}", self._up)
        return Range(outer.name + self._dice.pick(["", " + 1"]), f"{i} < {n}", self._up)

    def banded(self) -> Range:
        i, n, o = self._i, self._n, self._dice.pick(self._scope.counters).name
        end = f"({o} + 3 < {n} ? {o} + 3 : {n})"
        if self._scope.kernel.is_cxx:
            end = f"std::min<{self._type}>({o} + 3, {n})"
        return Range(f"{o} > 2 ? {o} - 2 : 0", f"{i} < {end}", self._up)

    def ragged(self) -> Range:
        outer = self._dice.pick(self._scope.counters)
        lengths = self._scope.index_table(outer.axis, f"{self._axis.supplied} + 1")
        return Range("0", f"{self._i} < {lengths}[{outer.name}]", self._up)


def size_for(scope: Scope, axis: Axis) -> str:
    """The size of an axis, at times as that of a container."""
    dice = scope.kernel.dice
    containers = [view.range for view in scope.arrays if view.range and view.axes[0] is axis]
    return f"{dice.pick(containers)}.size()" if containers and dice.chance(0.5) else axis.size


def counter_type(kernel: Kernel, name: str) -> Type:
    """Also declares the counter, if the kernel does that at its top."""
    if name in kernel.outside_counters:
        return kernel.outside_counters[name]
    kind = kernel.index_type()
    if kind.size == 1:
        kernel.keep_small()
    if kernel.counts_outside:
        kernel.outside_counters[name] = kind
        kernel.declare_outside(kind, name)
    return kind


def counted_loop(scope: Scope, name: str, axis: Axis, bound: str | None) -> tuple[str, Scope]:
    """A header, and the scope within it. `bound` is a local that holds the axis's size."""
    kernel, dice = scope.kernel, scope.kernel.dice
    kind = counter_type(kernel, name)
    size = bound or size_for(scope, axis)
    ranges = Ranges(scope, name, kind, axis, size)
    ways = [ranges.whole] * 14 + [ranges.descending, ranges.stepped, ranges.partial, ranges.limited]
    if not size.endswith(".size()"):
        ways += [ranges.interior] * 4
    if scope.counters:
        ways += [ranges.triangular] * 3 + [dice.pick([ranges.banded, ranges.ragged])]
    chosen = dice.pick(ways)()
    counter = name if kernel.counts_outside else f"{kind} {name}"
    header = f"for ({counter} = {chosen.start}; {chosen.test}; {chosen.step})"
    return header, scope.with_counter(Counter(name, kind, axis, chosen.margin))


def range_loop(scope: Scope, axis: Axis) -> tuple[str, Scope]:
    """A range-based loop over the rows of a table, or over the elements of a vector."""
    kernel, dice = scope.kernel, scope.kernel.dice
    kind = kernel.element_type()
    if scope.counters:
        columns = dice.pick(scope.counters).axis
        whole = Array(kernel, kind, (axis, columns)).vector_of_vectors()
    else:
        whole = Array(kernel, kind, (axis,)).vector()
    scope.arrays.append(whole)
    name = kernel.fresh("each")
    form = dice.pick(["auto &", "const auto &"] + ["auto "] * (len(whole.axes) == 1))
    part = View(kind, whole.axes[1:], subscripted(name), is_writable="const" not in form)
    return f"for ({form}{name} : {whole.range})", scope.with_local(part)
