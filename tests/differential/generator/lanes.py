"""Shallow nests with what keeps a loop scalar: fixed tests, pivots and serial parts."""

from collections.abc import Callable

from .dice import Dice
from .headers import counted_loop, range_loop
from .kernel import Kernel, Source
from .layout import Block, Code
from .nest import COUNTERS
from .scope import Scope
from .statements import definition, update, work
from .storage import new_result


def plain(scope: Scope) -> list[Code]:
    return work(scope) + (work(scope) if scope.kernel.dice.chance(0.4) else [])


def fixed_test(scope: Scope) -> list[Code]:
    """Its subject may be a size, or memory that the loop changes after all."""
    kernel, dice = scope.kernel, scope.kernel.dice
    subject = f"(int){dice.pick(kernel.axes).size}"
    if dice.chance(0.5):
        scope.arrays.append(new_result(kernel, kernel.element_type()))
        subject = f"({scope.element(scope.arrays[-1])} > 0)"
    first, second, third = (update(scope, scope.target()) for _ in range(3))
    rest = work(scope) if dice.chance(0.3) else []
    if dice.chance(0.5):
        otherwise = dice.pick(["", f" else {{ {second} }}",
                               f" else if ({subject} % 3) {{ {second} }} else {{ {third} }}"])
        return [f"if ({subject} % 2) {{ {first} }}{otherwise}", *rest]
    cases: list[Code] = [f"case 0: {first} {'' if dice.odd() else 'break;'}",
                         f"case 1: case 2: {{ {second} break; }}"]
    cases += [f"default: {third}"] * dice.chance(0.5)
    return [Block(f"switch ({subject} % 4)", cases), *rest]


def pivot(scope: Scope) -> list[Code]:
    """All iterations read an element that one of them writes."""
    inner = scope.counters[-1]
    view = scope.add_array(scope.kernel.element_type(), [inner.axis])
    at = scope.kernel.dice.pick(["0", *(c.name for c in scope.counters_on(inner.axis))])
    own, shared = view.element([inner.name]), view.element([at])
    return [f"{own} = {own} / 2 + {shared} / 2 + {scope.load(view.type)};"]


def serial_part(scope: Scope) -> list[Code]:
    kernel, dice = scope.kernel, scope.kernel.dice
    kind, name = kernel.element_type(), kernel.fresh("part")
    scope.arrays.append(state := new_result(kernel, kind))
    chain = scope.element(state)

    def heavy(x: str) -> str:
        return f"({x} / 2 + {scope.load(kind)} / 3) / 2 - {scope.load(kind)} / 5 + 1"

    target = scope.element(scope.add_array(kind, [scope.counters[-1].axis]))
    ahead = f"{kind} {name} = {heavy(scope.load(kind))};"
    return dice.pick([
        [f"{chain} = {chain} / 2 + ({heavy(scope.load(kind))});"],
        [ahead, f"{target} = {name};", f"{chain} = {name} - {chain} / 2;"],
        [f"{chain} = {chain} / 2 + {scope.load(kind)};", f"{kind} {name} = {chain};",
         f"{target} = {heavy(name)};"],
        [ahead, f"{chain} = {name} - {chain} / 2;", *work(scope)],
    ])


BODIES: list[Callable[[Scope], list[Code]]] = [plain, plain, fixed_test, pivot, serial_part]


def loop(scope: Scope, depth: int) -> list[Code]:
    kernel, dice = scope.kernel, scope.kernel.dice
    axis = dice.pick(kernel.axes) if kernel.axes and dice.chance(0.4) else kernel.add_axis(None)
    is_range = kernel.is_cxx and not kernel.counts_outside and depth > 1 and dice.chance(0.1)
    header, scope = (range_loop(scope, axis) if is_range
                     else counted_loop(scope, COUNTERS[depth], axis, None))
    code: list[Code] = []
    while dice.chance(0.2):
        statement, scope = definition(scope)
        code.append(statement)
    code += loop(scope, depth - 1) if depth > 1 else dice.pick(BODIES)(scope)
    return [Block(header, code)]


def generate(seed: int, number: int, is_cxx: bool) -> Source:
    """Depends on its arguments alone."""
    kernel = Kernel(f"k{number}", Dice(f"lanes/{seed}/{number}"), is_cxx)
    return kernel.source(loop(Scope(kernel), kernel.dice.pick([1, 2])))
