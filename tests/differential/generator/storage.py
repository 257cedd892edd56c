"""The ways in which a kernel keeps an array or a number."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from .kernel import SMALL, Axis, Form, Kernel, Type

Element = Callable[[Sequence[str]], str]
CACHE_LINE = 64


@dataclass(eq=False)
class View:
    """An array, a part of one, or (with no axes) a number."""

    type: Type
    axes: tuple[Axis, ...]
    element: Element
    has_contiguous_rows: bool = True
    is_writable: bool = True
    # The container, if a range-based loop over it runs along the first axis.
    range: str | None = None


def scalar(kind: Type, name: str, is_writable: bool = True) -> View:
    return View(kind, (), lambda _: name, is_writable=is_writable)


def tight(expression: str) -> str:
    return f"({expression})" if " " in expression else expression


def subscripted(name: str, form: str = "[{}]") -> Element:
    return lambda indices: name + "".join(form.format(index) for index in indices)


def flat_index(indices: Sequence[str], strides: Sequence[str]) -> str:
    index = indices[0]
    for inner, stride in zip(indices[1:], strides):
        index = f"{tight(index)} * {stride} + {tight(inner)}"
    return index


class Array:
    """Each public method declares the array in another way."""

    def __init__(self, kernel: Kernel, kind: Type, axes: tuple[Axis, ...]) -> None:
        self._kernel, self._dice, self._type, self._axes = kernel, kernel.dice, kind, axes
        self._rows = " * ".join(axis.supplied for axis in axes[:-1]) or "1"
        self._columns = axes[-1].supplied
        self._strides = [axis.size for axis in axes[1:]]

    def _view(self, element: Element, iterable: str | None = None) -> View:
        return View(self._type, self._axes, element, range=iterable)

    def _parameter(self, declarator: str, argument: str) -> str:
        return self._kernel.parameter(self._dice.pick("abc"), declarator, argument)

    def _block(self, count: str, source: str = "block") -> str:
        return f"{source}(KIND({self._type}), {count}, {self._columns})"

    def _pointer(self, count: str) -> str:
        kind = self._type
        if self._kernel.form is Form.FUNCTION and self._dice.chance(0.2):
            own = self._block(count, "own_block")
            return self._parameter(f"{kind} *__restrict @", f"({kind} *){own}")
        if self._dice.chance(0.1):
            name = self._kernel.variable("g", f"{kind} *@")
            self._kernel.setup.append(f"{name} = ({kind} *){self._block(count)};")
            return name
        return self._parameter(f"{kind} *@", f"({kind} *){self._block(count)}")

    def _flat(self, name: str, form: str = "{}[{}]") -> Element:
        return lambda indices: form.format(name, flat_index(indices, self._strides))

    def _dimensions(self) -> list[int]:
        """Constant dimensions that hold the sizes, with rows of a cache line or more."""
        for axis in self._axes:
            axis.most = axis.constant or SMALL
        *outer, last = [axis.most for axis in self._axes]
        return [*outer, max(last, CACHE_LINE // self._type.size + 1)]

    def flat(self) -> View:
        name = self._pointer(f"{self._rows} * {self._columns}")
        return self._view(self._flat(name, self._dice.pick(["{}[{}]"] * 5 + ["(*({} + ({})))"])))

    def strided(self) -> View:
        kind = self._axes[-1].type if self._axes[-1].type.size > 1 else "int"
        argument = f"({kind})stride_for({self._columns})"
        self._strides[-1] = self._kernel.parameter("stride", f"{kind} @", argument)
        name = self._pointer(f"strided_count({self._rows}, {self._columns})")
        return self._view(self._flat(name))

    def interleaved(self) -> View:
        name = self._pointer(f"{self._rows} * {self._columns} * 3")

        def element(indices: Sequence[str]) -> str:
            pixel = tight(flat_index(indices, self._strides))
            return f"{name}[{pixel} * 3 + {self._dice.pick('012')}]"

        return View(self._type, self._axes, element, has_contiguous_rows=False)

    def built_in(self) -> View:
        sizes = self._dimensions()
        name = self._kernel.variable("g", f"{self._type} @" + "".join(f"[{n}]" for n in sizes))
        count = math.prod(sizes)
        self._kernel.setup.append(f"watch({name}, KIND({self._type}), {count}, {sizes[-1]});")
        return self._view(subscripted(name))

    def pointer_to_row(self) -> View:
        sizes = self._dimensions()
        declarator = f"{self._type} (*@)" + "".join(f"[{n}]" for n in sizes[1:])
        argument = f"({declarator.replace('@', '')}){self._block(str(math.prod(sizes)))}"
        return self._view(subscripted(self._parameter(declarator, argument)))

    def variable_length(self) -> View:
        for axis in self._axes:
            axis.least = max(axis.least, 1)
        declarator = f"{self._type} @" + "".join(f"[{axis.size}]" for axis in self._axes)
        name = self._parameter(declarator, self._block(f"{self._rows} * {self._columns}"))
        return self._view(subscripted(name))

    def row_table(self) -> View:
        table = f"({self._type} **)row_table(KIND({self._type}), {self._rows}, {self._columns})"
        return self._view(subscripted(self._parameter(f"{self._type} **@", table)))

    def _container(self, container: str) -> str:
        argument = f"filled<{container}>({self._rows}, {self._columns})"
        return self._parameter(f"{container} &@", argument)

    def vector(self) -> View:
        name = self._container(f"std::vector<{self._type}>")
        element = self._flat(name, self._dice.pick(["{}[{}]"] * 3 + ["{}.at({})"]))
        return self._view(element, name if len(self._axes) == 1 else None)

    def vector_of_vectors(self) -> View:
        name = self._container(f"std::vector<std::vector<{self._type}>>")
        return self._view(subscripted(name, self._dice.pick(["[{}]"] * 3 + [".at({})"])), name)

    def unique_ptr(self) -> View:
        return self._view(self._flat(self._container(f"std::unique_ptr<{self._type}[]>")))

    def span(self) -> View:
        argument = f"span_of<{self._type}>({self._rows}, {self._columns})"
        return self._view(self._flat(self._parameter(f"std::span<{self._type}> @", argument)))

    def std_array(self) -> View:
        sizes = self._dimensions()
        container = self._type.name
        for size in reversed(sizes):
            container = f"std::array<{container}, {size}>"
        argument = f"*({container} *){self._block(str(math.prod(sizes)), 'own_block')}"
        return self._view(subscripted(self._parameter(f"{container} &@", argument)))

    def _accessor(self, name: str) -> View:
        form = self._dice.pick(["{}({}, {})"] * 2 + ["{}[{}][{}]", "{}.at({}, {})"])
        return self._view(lambda indices: form.format(name, *indices))

    def matrix(self) -> View:
        return self._accessor(self._container(f"Matrix<{self._type}>"))

    def image(self) -> View:
        argument = f"image<{self._type}>({self._rows}, {self._columns})"
        return self._accessor(self._parameter(f"Image<{self._type}> @", argument))


def new_array(kernel: Kernel, kind: Type, axes: tuple[Axis, ...]) -> View:
    array = Array(kernel, kind, axes)
    ways = [array.flat, array.flat, array.built_in]
    if len(axes) > 1:
        ways += [array.strided, array.interleaved, array.pointer_to_row]
    if len(axes) == 2:
        ways += [array.row_table]
    if kernel.is_cxx:
        ways += [array.vector, array.vector, array.unique_ptr, array.span, array.std_array]
    elif kernel.form is Form.FUNCTION:
        ways += [array.variable_length]
    if kernel.is_cxx and len(axes) == 2:
        ways += [array.vector_of_vectors, array.matrix, array.image] * 2
    return kernel.dice.pick(ways)()


def new_result(kernel: Kernel, kind: Type) -> View:
    """A number that is seen after the nest: a local, a global, or one behind a pointer."""
    if kernel.dice.chance(0.2):
        pointer = kernel.parameter("out", f"{kind} *@", f"({kind} *)block(KIND({kind}), 1, 1)")
        return scalar(kind, f"(*{pointer})")
    if kernel.dice.chance(0.2):
        name = kernel.variable("total", f"{kind} @")
        kernel.setup.append(f"watch(&{name}, KIND({kind}), 1, 1);")
        return scalar(kind, name)
    name = kernel.fresh("total")
    kernel.before.append(f"{kind} {name} = {kernel.dice.pick('013')};")
    kernel.after.append(f"see({name});")
    return scalar(kind, name)
