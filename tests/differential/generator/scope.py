"""What code at some depth of a nest can name, and expressions over those names."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from .kernel import Axis, Kernel, Type
from .storage import View, new_array, new_result

MAX_RANK = 3


@dataclass(frozen=True)
class Counter:
    """Stays `margin` or more away from both ends of its axis."""

    name: str
    type: Type
    axis: Axis
    margin: int = 0


@dataclass(frozen=True)
class Scope:
    kernel: Kernel
    # All scopes of a kernel share this list.
    arrays: list[View] = field(default_factory=list)
    # Outermost first.
    counters: tuple[Counter, ...] = ()
    locals: tuple[View, ...] = ()
    # The locals that inner loops are meant to update.
    accumulators: tuple[View, ...] = ()

    def with_counter(self, counter: Counter) -> "Scope":
        return replace(self, counters=(*self.counters, counter))

    def with_local(self, view: View) -> "Scope":
        return replace(self, locals=(*self.locals, view))

    def with_accumulator(self, view: View) -> "Scope":
        return replace(self.with_local(view), accumulators=(*self.accumulators, view))

    def index_table(self, count: Axis, limit: str) -> str:
        return self.kernel.parameter("table", "const int *@", f"indices({count.supplied}, {limit})")

    def subscript(self, counter: Counter) -> str:
        """An index within the counter's axis."""
        dice, i, axis = self.kernel.dice, counter.name, counter.axis
        if counter.margin and dice.chance(0.5):
            return f"{i} {dice.pick('+-')} {dice.pick([1, counter.margin])}"
        if not dice.odd():
            return i
        if dice.chance(0.15):
            return f"{self.index_table(axis, axis.supplied)}[{i}]"
        n = axis.size
        other = dice.pick(self.counters_on(axis)).name
        forms = [f"{n} - 1 - {i}", f"{n} - {i} - 1", f"({i} + 1) % {n}", f"{i} / 2", f"{i} >> 1"]
        forms += [f"{i} > 0 ? {i} - 1 : 0", f"{i} + 1 < {n} ? {i} + 1 : {i}", "0", f"{n} - 1"]
        forms += [f"({i} + {other}) / 2", f"{i} & ~1", other]
        if self.kernel.is_cxx:
            forms += [f"std::min<long>({i} + 2, {n} - 1)", f"std::max((int){i} - 1, 0)"]
        return dice.pick(forms)

    def counters_on(self, axis: Axis) -> list[Counter]:
        return [counter for counter in self.counters if counter.axis is axis]

    def subscripts(self, axes: Sequence[Axis]) -> list[str]:
        """Inner counters come first, so that loops walk down columns."""
        unused = list(reversed(self.counters))
        if self.kernel.dice.odd() or len(axes) == 1:
            unused = self.kernel.dice.shuffled(unused)
        chosen = []
        for axis in axes:
            fitting = [counter for counter in unused if counter.axis is axis]
            chosen.append((fitting or self.counters_on(axis))[0])
            unused = [counter for counter in unused if counter is not chosen[-1]]
        return [self.subscript(counter) for counter in chosen]

    def element(self, view: View) -> str:
        return view.element(self.subscripts(view.axes))

    def reaches(self, view: View) -> bool:
        return all(self.counters_on(axis) for axis in view.axes)

    def is_walked_down(self, view: View) -> bool:
        return len(view.axes) > 1 and view.axes[0] is self.counters[-1].axis

    def add_array(self, kind: Type, axes: Sequence[Axis]) -> View:
        self.arrays.append(new_array(self.kernel, kind, tuple(axes)))
        return self.arrays[-1]

    def some_axes(self) -> list[Axis]:
        """Those of most loops around, usually in the order that is bad for the cache."""
        dice = self.kernel.dice
        axes = [counter.axis for counter in reversed(self.counters)]
        while len(axes) > MAX_RANK or (len(axes) > 1 and dice.chance(0.25 * (len(axes) - 1))):
            axes.pop(dice.pick(range(len(axes))))
        return dice.shuffled(axes) if dice.chance(0.1) else axes

    def target(self) -> View:
        dice = self.kernel.dice
        if self.accumulators and dice.chance(0.75):
            return dice.pick(self.accumulators)
        known = [v for v in (*self.arrays, *self.locals * 3) if v.is_writable and self.reaches(v)]
        if known and dice.chance(0.3):
            return dice.pick(known)
        if not self.counters or dice.chance(0.12):
            self.arrays.append(new_result(self.kernel, self.kernel.element_type()))
            return self.arrays[-1]
        return self.add_array(self.kernel.element_type(), self.some_axes())

    def load(self, into: Type) -> str:
        dice = self.kernel.dice

        def fits(view: View) -> bool:
            return self.reaches(view) and (into.is_floating or not view.type.is_floating)

        kind = self.kernel.element_type()
        kind = into if kind.is_floating and not into.is_floating else kind
        if len(self.counters) > 1 and not any(map(self.is_walked_down, self.arrays)):
            axes = [counter.axis for counter in reversed(self.counters)]
            return self.element(self.add_array(kind, [axes[0], dice.pick(axes[1:])]))
        names = [view for view in self.locals if view not in self.accumulators]
        for views, chance in ((names, 0.5), (self.arrays, 0.2), (self.accumulators, 0.05)):
            if (known := list(filter(fits, views))) and dice.chance(chance):
                return self.element(dice.pick(known))
        if not self.counters:
            return "2"
        return self.element(self.add_array(kind, self.some_axes()))

    def value(self, into: Type) -> str:
        dice = self.kernel.dice
        first = self.load(into)
        if dice.chance(0.35):
            return first
        if self.counters and dice.chance(0.2):
            return f"{first} + ({into}){dice.pick(self.counters).name}"
        if dice.chance(0.2):
            return f"{first} * {'0.75f' if into.is_floating else 3}"
        return f"{first} {dice.pick('+-*')} {self.load(into)}"

    def condition(self) -> str:
        dice = self.kernel.dice
        if not self.counters or dice.chance(0.5):
            return f"{self.load(self.kernel.element_type())} > {dice.pick('005')}"
        first, second = (dice.pick(self.counters).name for _ in range(2))
        forms = [f"{first} % 2 == 0", f"{first} > 1", f"{first} == 2"]
        if first != second:
            forms += [f"{first} {comparison} {second}" for comparison in ("<", "!=", "==", ">=")]
        return dice.pick(forms)
