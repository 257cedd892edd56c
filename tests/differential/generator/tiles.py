"""Nests that invite tiles: products, solvers, recurrences and steps in time."""

import re
from collections.abc import Sequence

from .dice import Dice
from .headers import Ranges, counted_loop, counter_type, range_loop
from .kernel import SMALL, Axis, Form, Kernel, Source, Type
from .layout import Block, Code
from .nest import choose_axes, loop
from .scope import Counter, Scope
from .statements import accumulator, definition, store_of, update, work
from .storage import Array

# A stencil works on the first few arrays of its scope.
GRIDS = 3


class Sharing(Scope):
    """Subscripts come in any order, and what is written is often read elsewhere."""

    def subscripts(self, axes: Sequence[Axis]) -> list[str]:
        dice = self.kernel.dice
        unused = dice.shuffled(self.counters) if dice.chance(0.5) else list(self.counters)
        chosen = []
        for axis in axes:
            chosen.append(next(c for c in unused + list(self.counters) if c.axis is axis))
            unused = [counter for counter in unused if counter is not chosen[-1]]
        return [self.subscript(counter) for counter in chosen]

    def some_axes(self) -> list[Axis]:
        axes = [counter.axis for counter in self.counters]
        while len(axes) > 2 or (len(axes) > 1 and self.kernel.dice.chance(0.25)):
            axes.pop(self.kernel.dice.pick(range(len(axes))))
        return axes

    def load(self, into: Type) -> str:
        known = [view for view in self.arrays if self.reaches(view) and view.type == into]
        if known and self.kernel.dice.chance(0.25):
            return self.element(self.kernel.dice.pick(known))
        return super().load(into)


def interior(scope: Scope, name: str, axis: Axis) -> tuple[str, Scope]:
    kernel = scope.kernel
    kind = counter_type(kernel, name)
    way = Ranges(scope, name, kind, axis, axis.size).interior()
    counter = name if kernel.counts_outside else f"{kind} {name}"
    header = f"for ({counter} = {way.start}; {way.test}; {way.step})"
    return header, scope.with_counter(Counter(name, kind, axis, way.margin))


def sweep(scope: Scope, axes: Sequence[Axis], in_place: bool) -> list[Code]:
    """Sets each inner element of one of the grids from neighbours."""
    dice = scope.kernel.dice
    if axes:
        name = "ij"[len(scope.counters)]
        header, inside = (interior(scope, name, axes[0]) if dice.chance(0.9)
                          else counted_loop(scope, name, axes[0], None))
        return [Block(header, sweep(inside, axes[1:], in_place))]
    grid, *others = dice.shuffled([view for view in scope.arrays[:GRIDS] if view.is_writable])

    def near(offsets: str) -> list[str]:
        return [c.name + dice.pick([f" {sign} {c.margin}" for sign in offsets if c.margin] + [""])
                for c in scope.counters]

    terms = [dice.pick(others + [grid] * (in_place or dice.odd())).element(near("+-"))
             for _ in range(dice.pick([1, 2, 3]))]
    if in_place:
        *outer, last = scope.counters
        left = last.name + " - 1" * bool(last.margin)
        terms.append(grid.element([*(c.name for c in outer), left]))
    result = f"{grid.element(near('+-' * dice.odd()))} = ({' + '.join(terms)}) / 3;"
    return [result, *(work(scope) if dice.odd() else [])]


def edge(scope: Scope, axes: Sequence[Axis]) -> list[Code]:
    """Sets the first or the last row of a grid."""
    dice, rows = scope.kernel.dice, axes[0]
    rows.least = max(rows.least, 2)
    header, inside = counted_loop(scope, "j", axes[1], None) if axes[1:] else ("", scope)
    to, source = (dice.pick(scope.arrays[:GRIDS]) for _ in range(2))
    row, other = dice.pick([("0", "1"), (f"{rows.size} - 1", f"{rows.size} - 2"), ("1", "0")])
    column = [counter.name for counter in inside.counters]
    statement = f"{to.element([row, *column])} = {source.element([other, *column])} + 1;"
    return [Block(header, [statement])] if header else [statement]


def rotation(kernel: Kernel, names: list[str]) -> list[Code]:
    """Passes two or three grids round."""
    names = kernel.dice.shuffled(names)[: kernel.dice.pick([2, 3])]
    pairs = list(zip(names, names[1:]))
    if kernel.is_cxx:
        return [f"std::swap({first}, {second});" for first, second in pairs]
    moves = [f"{to} = {source};" for to, source in [*pairs, (names[-1], "spare")]]
    return [f"__typeof__(&*{names[0]}) spare = {names[0]};", *moves]


def stencil(scope: Scope) -> list[Code]:
    kernel, dice = scope.kernel, scope.kernel.dice
    is_recurrence = dice.chance(0.4)
    time = None if is_recurrence else kernel.add_axis(dice.pick([None, 21]))
    axes = [kernel.add_axis(None) for _ in range(2 if is_recurrence else dice.pick([1, 2, 2]))]
    kind = kernel.element_type()
    rotates = dice.chance(0.4) and not is_recurrence
    # A __restrict pointer cannot be swapped, and only plain functions get those.
    if rotates and kernel.is_cxx and kernel.form is Form.FUNCTION:
        kernel.form = Form.TEMPLATE
    way = dice.pick(["flat", "row_table"] + ["vector", "vector_of_vectors"] * kernel.is_cxx)
    for _ in range(GRIDS):
        if rotates:
            array = Array(kernel, kind, tuple(axes))
            scope.arrays.append(getattr(array, way if axes[1:] else "flat")())
        else:
            scope.add_array(kind, axes)
    elements = (view.element(["0", "0"]).lstrip("(*") for view in scope.arrays)
    names = [re.split(r"[^\w>-]", element)[0] for element in elements]
    if time is None:
        return sweep(scope, axes, in_place=True)
    header, step = counted_loop(scope, "tick", time, None)
    code: list[Code] = [definition(step)[0]] if dice.odd(2) else []
    for _ in range(dice.pick([1, 2, 2, 3])):
        code += edge(scope, axes) if dice.chance(0.2) else []
        code += sweep(scope, axes, in_place=False)
    code += rotation(kernel, names) if rotates else []
    return [Block(header, code + (work(step) if dice.odd(2) else []))]


def product(scope: Scope) -> list[Code]:
    """Three loops, often triangular, around an update of one element."""
    kernel, dice = scope.kernel, scope.kernel.dice
    axes = [kernel.add_axis(None) for _ in range(3)]
    if dice.chance(0.5):
        axes = [axes[0], axes[0], dice.pick(axes)]
        axes[0].most = SMALL

    def level(outer: Scope, depth: int) -> list[Code]:
        if depth == len(axes):
            return [update(outer, outer.target()), *(work(outer) if dice.chance(0.15) else [])]
        if depth and dice.chance(0.3):
            start, summing = accumulator(outer)
            return [start, *level(summing, depth), store_of(summing, summing.accumulators[-1])]
        if kernel.is_cxx and not kernel.counts_outside and dice.chance(0.15):
            header, inside = range_loop(outer, axes[depth])
        else:
            header, inside = counted_loop(outer, "ijk"[depth], axes[depth], None)
        code: list[Code] = [Block(header, level(inside, depth + 1))]
        for _ in range(2 if depth else 0):
            if dice.chance(0.25):
                code = code + work(outer) if dice.chance(0.5) else work(outer) + code
        return code

    return level(scope, 0)


def any_nest(scope: Scope) -> list[Code]:
    return loop(scope, choose_axes(scope.kernel), 0)


def generate(seed: int, number: int, is_cxx: bool) -> Source:
    kernel = Kernel(f"k{number}", Dice(f"tiles/{seed}/{number}"), is_cxx)
    make = kernel.dice.pick([stencil, product, any_nest])
    return kernel.source(make(Sharing(kernel)))
