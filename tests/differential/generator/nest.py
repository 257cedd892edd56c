"""Puts loops and statements together into a kernel."""

from .dice import Dice
from .headers import counted_loop, range_loop
from .kernel import SMALL, Axis, Kernel, Source
from .layout import Block, Code
from .scope import Scope
from .statements import accumulator, definition, last_count, named_size, store_of, walker, work

COUNTERS = "ijkl"


def choose_axes(kernel: Kernel) -> list[Axis]:
    """The axis of each level of the nest, outermost first."""
    dice = kernel.dice
    depth = dice.pick([2] * 6 + [3] * 3 + [4])
    # A loop of a few iterations is not worth moving, and many long ones take too long to run.
    constants = [21, 22] if depth > 2 else [21, 24, 33]
    has_constants = depth < 4 and dice.chance(0.15)
    levels: list[Axis] = []
    for _ in range(depth):
        if levels and dice.chance(0.25):
            levels.append(dice.pick(levels))
            levels[-1].most = levels[-1].constant or SMALL
        else:
            is_constant = has_constants and dice.chance(0.7)
            levels.append(kernel.add_axis(dice.pick(constants) if is_constant else None))
    if has_constants:
        kernel.keep_small()
    return levels


def loop(scope: Scope, levels: list[Axis], depth: int) -> list[Code]:
    dice, axis = scope.kernel.dice, levels[depth]
    code: list[Code] = []
    if scope.kernel.is_cxx and not scope.kernel.counts_outside and dice.chance(0.06):
        header, inside = range_loop(scope, axis)
    else:
        bound = None
        if dice.chance(0.08):
            statement, bound = named_size(scope, axis)
            code.append(statement)
        header, inside = counted_loop(scope, COUNTERS[depth], axis, bound)
    return [*code, Block(header, body(inside, levels, depth + 1))]


def loop_with_walker(scope: Scope, levels: list[Axis], depth: int) -> list[Code]:
    start, step, scope = walker(scope, levels[depth])
    *before, moving = loop(scope, levels, depth)
    assert isinstance(moving, Block)
    moving.body.insert(scope.kernel.dice.pick([0] + [len(moving.body)] * 3), step)
    return [start, *before, moving]


def body(scope: Scope, levels: list[Axis], depth: int) -> list[Code]:
    dice = scope.kernel.dice
    is_innermost = depth == len(levels)
    if not is_innermost and dice.chance(0.5):
        return loop(scope, levels, depth)
    code: list[Code] = []
    while dice.chance(0.25):
        statement, scope = definition(scope)
        code.append(statement)
    if is_innermost:
        return code + work(scope) + (work(scope) if dice.chance(0.3) else [])
    return code + around_inner_loops(scope, levels, depth)


def around_inner_loops(scope: Scope, levels: list[Axis], depth: int) -> list[Code]:
    dice = scope.kernel.dice
    code = work(scope) if dice.chance(0.25) else []
    has_accumulator = dice.chance(0.6)
    if has_accumulator:
        statement, scope = accumulator(scope)
        code.append(statement)
    has_walker = bool(scope.counters) and dice.chance(0.15)
    inner = (loop_with_walker if has_walker else loop)(scope, levels, depth)
    if scope.kernel.counts_outside and dice.odd(2):
        inner.append(last_count(scope, COUNTERS[depth]))
    code += [Block(f"if ({scope.condition()})", inner)] if dice.odd(0.3) else inner
    if dice.chance(0.25):
        code += work(scope) if dice.chance(0.4) else []
        code += loop(scope, levels[: dice.pick([depth + 1, len(levels)])], depth)
    if has_accumulator:
        code.append(store_of(scope, scope.accumulators[-1]))
    return code + (work(scope) if dice.chance(0.2) else [])


def generate(seed: int, number: int, is_cxx: bool) -> Source:
    """Depends on its arguments alone."""
    kernel = Kernel(f"k{number}", Dice(f"{seed}/{number}"), is_cxx)
    nest = loop(Scope(kernel), choose_axes(kernel), 0)
    if kernel.dice.odd():
        nest = [Block(f"if ({kernel.axes[0].size} != 4)", nest)]
    return kernel.source(nest)
