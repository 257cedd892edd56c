"""What loops do, and what stands between them."""

from collections.abc import Callable
from dataclasses import replace

from .kernel import UNSIGNED, Axis, Type
from .layout import Block, Code
from .scope import Scope
from .storage import View, new_result, scalar, subscripted


def update(scope: Scope, view: View) -> str:
    """An assignment, a reduction, or something that only looks like a reduction."""
    dice, kind = scope.kernel.dice, view.type
    t = scope.element(view)
    if dice.chance(0.15):
        x = scope.load(kind)
        forms = [f"if ({x} > {t}) {t} = {x};", f"if ({t} >= {x}) {t} = {x};"]
        forms += [f"{t} = {x} < {t} ? {x} : {t};", f"{t} = {t} > {x} ? {t} : {x};"]
        forms += [f"if ({x} > 0) {t}++;", f"if ({x} > 0) {t} = 1;", f"{t} += {x} > 0;"]
        if scope.kernel.is_cxx:
            forms += [f"{t} = std::max<{kind}>({t}, {x});", f"{t} = std::min<{kind}>({x}, {t});"]
        return dice.pick(forms)
    x = scope.value(kind)
    forms = [f"{t} += {x};"] * 5 + [f"{t} = {t} + ({x});", f"{t} -= {x};"]
    forms += [f"{t} = {x};"] * (5 if view.axes else 1)
    if dice.odd(2):
        forms = [f"{t} *= {x};", f"{t} = {x} - {t};", f"{t} = {t} / 2 + {x};"]
        if not kind.is_floating:
            forms += [f"{t} {operator}= {x};" for operator in "^|&"]
    return dice.pick(forms)


def swap(scope: Scope) -> list[Code]:
    view = scope.target()
    first, second, spare = scope.element(view), scope.element(view), scope.kernel.fresh("t")
    return [f"{view.type} {spare} = {first};", f"{first} = {second} + 1;", f"{second} = {spare};"]


def histogram(scope: Scope) -> list[Code]:
    argument = "(unsigned *)block(KIND(unsigned), 8, 8)"
    bins = scope.kernel.parameter("bins", "unsigned *@", argument)
    change = scope.kernel.dice.pick(["++", " += 2", " = 1", f" = {scope.load(UNSIGNED)}"])
    return [f"{bins}[{scope.load(UNSIGNED)} & 7]{change};"]


def jump(scope: Scope) -> list[Code]:
    kernel = scope.kernel
    how = kernel.dice.pick(["continue;"] * 2 + ["break;", "return;"] + ["throw 1;"] * kernel.is_cxx)
    kernel.may_throw |= how.startswith("throw")
    return [Block(f"if ({scope.condition()})", [how])]


def output(scope: Scope) -> list[Code]:
    return [f"see({scope.load(scope.kernel.element_type())});"]


def volatile_store(scope: Scope) -> list[Code]:
    port = scope.kernel.variable("port", "volatile unsigned @")
    scope.kernel.setup.append(f"{port} = 0;")
    scope.kernel.after.append(f"see({port});")
    return [f"{port} = {port} * 3 + {scope.load(UNSIGNED)};"]


def call(scope: Scope) -> list[Code]:
    """Of a helper that is pure, or that has a state."""
    kernel, view = scope.kernel, scope.target()
    kind, helper = view.type, kernel.fresh_global("helper")
    state = kernel.variable("state", "unsigned @")
    kernel.setup.append(f"watch(&{state}, KIND(unsigned), 1, 1);")
    body = kernel.dice.pick([
        "*to += x;",
        "if (x < 1) return; *to = x;",
        f"*to = x; {state}++;",
        f"*to = x + ({kind})({state}++ & 3);",
        f"*to += x; {state} = {state} * 31 + (x > 0);",
    ])
    kernel.file_scope.append(f"static void {helper}({kind} *to, {kind} x) {{ {body} }}")
    return [f"{helper}(&{scope.element(view)}, {scope.value(kind)});"]


def running_index(scope: Scope) -> list[Code]:
    count, view = new_result(scope.kernel, UNSIGNED), scope.target()
    return [f"{scope.element(view)} = ({view.type})({scope.element(count)}++ & 63);"]


ODDITIES: list[Callable[[Scope], list[Code]]] = [
    swap, histogram, jump, jump, jump, output, volatile_store, call, call, running_index
]


def work(scope: Scope) -> list[Code]:
    dice = scope.kernel.dice
    if dice.odd(0.8):
        return dice.pick(ODDITIES)(scope)
    statement = update(scope, scope.target())
    if not dice.chance(0.12):
        return [statement]
    if statement.startswith("if") or dice.chance(0.6):
        return [Block(f"if ({scope.condition()})", [statement])]
    return [f"if ({scope.condition()}) {statement} else {update(scope, scope.target())}"]


def local(scope: Scope, stem: str, kind: Type, value: str) -> tuple[str, View]:
    """A number that is set here. It may be declared before the nest."""
    kernel, dice = scope.kernel, scope.kernel.dice
    name = kernel.fresh(stem)
    if not dice.chance(0.6 if kernel.counts_outside else 0.05):
        return f"{kind} {name} = {value};", scalar(kind, name)
    kernel.declare_outside(kind, name)
    return f"{name} = {value};", scalar(kind, name)


def named_value(scope: Scope) -> tuple[str, Scope]:
    kind = scope.kernel.element_type()
    statement, view = local(scope, "x", kind, scope.value(kind))
    return statement, scope.with_local(replace(view, is_writable=scope.kernel.dice.odd(2)))


def named_element(scope: Scope) -> tuple[str, Scope]:
    view, name = scope.target(), scope.kernel.fresh("cell")
    element = scope.element(view)
    if scope.kernel.is_cxx:
        return f"{view.type} &{name} = {element};", scope.with_accumulator(scalar(view.type, name))
    cell = scalar(view.type, f"(*{name})")
    return f"{view.type} *{name} = &{element};", scope.with_accumulator(cell)


def named_row(scope: Scope) -> tuple[str, Scope]:
    """A pointer to the row of the innermost counter, along the axis of an outer one."""
    kernel = scope.kernel
    rows, columns = scope.counters[-1], kernel.dice.pick(scope.counters[:-1])
    whole = scope.add_array(kernel.element_type(), [rows.axis, columns.axis])
    if not whole.has_contiguous_rows:
        return named_value(scope)
    name = kernel.fresh("row")
    statement = f"{whole.type} *{name} = &{whole.element([scope.subscript(rows), '0'])};"
    return statement, scope.with_local(View(whole.type, (columns.axis,), subscripted(name)))


def named_index(scope: Scope) -> tuple[str, Scope]:
    """A counter under another name, which stands in for it from here on."""
    old = scope.kernel.dice.pick(scope.counters)
    statement, view = local(scope, "at", old.type, scope.subscript(old))
    new = replace(old, name=view.element([]), margin=0)
    return statement, replace(scope, counters=tuple(new if c is old else c for c in scope.counters))


def definition(scope: Scope) -> tuple[str, Scope]:
    ways = [named_value, named_element] + [named_index] * bool(scope.counters)
    ways += [named_row] * 2 * (len(scope.counters) > 1)
    return scope.kernel.dice.pick(ways)(scope)


def named_size(scope: Scope, axis: Axis) -> tuple[str, str]:
    statement, view = local(scope, "end", axis.type, axis.size)
    return statement, view.element([])


def walker(scope: Scope, rows: Axis) -> tuple[str, Code, Scope]:
    """A pointer or an index that a loop moves down a column: its definition, and its step."""
    kernel, dice = scope.kernel, scope.kernel.dice
    kind, column, name = kernel.element_type(), dice.pick(scope.counters), kernel.fresh("next")
    width = column.axis.supplied
    memory = f"({kind} *)block(KIND({kind}), ({rows.supplied} + 2) * {width}, {width})"
    array = kernel.parameter("w", f"{kind} *@", memory)
    start, element = f"{kind} *{name} = {array} + ({scope.subscript(column)});", f"(*{name})"
    if dice.chance(0.5):
        start, element = f"long {name} = {scope.subscript(column)};", f"{array}[{name}]"
    step: Code = f"{name} += {column.axis.size};"
    if dice.odd():
        step = Block(f"if ({scope.condition()})", [step])
    return start, step, scope.with_local(scalar(kind, element))


def last_count(scope: Scope, counter: str) -> str:
    """Uses the value that an inner loop has left in its counter."""
    view = scope.target()
    return f"{scope.element(view)} += ({view.type})({counter} & 31);"


def accumulator(scope: Scope) -> tuple[str, Scope]:
    kind = scope.kernel.element_type()
    start = scope.load(kind) if scope.kernel.dice.chance(0.25) else "0"
    statement, view = local(scope, "sum", kind, start)
    return statement, scope.with_accumulator(view)


def store_of(scope: Scope, total: View) -> str:
    """What becomes of an accumulator."""
    dice, name = scope.kernel.dice, total.element([])
    if scope.counters and not dice.odd(2):
        view = scope.add_array(total.type, [counter.axis for counter in scope.counters[::-1][:3]])
    else:
        view = new_result(scope.kernel, total.type)
    forms = [f"= {name}"] * 3 + [f"+= {name}", f"= {name} / 2"]
    return f"{scope.element(view)} {dice.pick(forms)};"
