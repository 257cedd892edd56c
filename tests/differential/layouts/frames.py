"""For each family of rules, a data structure with a hot loop that asks for their edits."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from ..generator.dice import Dice
from .arithmetic import divisions, passes, reductions
from .branches import chains, rare_arms
from .case import Case, Piece, choose_pieces
from .containers import containers
from .gathers import gathers
from .selects import selects
from .storage import Storage

NUMBERS = ["int", "long", "float", "double"]


def language(is_cxx: bool) -> set[str]:
    return {"cxx" if is_cxx else "c"}


def assemble(name: str, setup: list[str], pieces: list[Piece], end: list[str]) -> Case:
    return Case(name, Piece("setup", tuple(setup)), tuple(pieces), Piece("end", tuple(end)))


def expand(pieces: list[Piece], function: str, form: str) -> list[Piece]:
    """Writes out a placeholder such as at(r, c), whose arguments may have parentheses one deep."""
    argument = r"((?:[^(),]|\([^()]*\))+)"
    pattern = rf"\b{function}\({', '.join([argument] * form.count('{'))}\)"
    return [
        replace(
            p,
            lines=tuple(
                re.sub(pattern, lambda m: form.format(*m.groups()), each) for each in p.lines
            ),
        )
        for p in pieces
    ]


@dataclass(frozen=True)
class Record:
    """A struct with two hot fields, in an order that wastes space."""

    name: str
    spelling: str
    # The type of each field, in order.
    fields: dict[str, str]
    extras: tuple[str, ...]

    @staticmethod
    def choose(dice: Dice, case: str, is_cxx: bool) -> "Record":
        numbers = [
            ("x", dice.pick(NUMBERS)),
            ("y", dice.pick(NUMBERS)),
            ("c", "long"),
            ("d", "int"),
        ]
        first, *rest = dice.shuffled(numbers)
        rest += [
            ("s", "char"),
            ("v", f"struct {case}_pair"),
            ("tag", "char"),
            ("more", "double"),
            ("k", "char"),
        ]
        extras = [
            extra
            for extra in ("string", "noisy", "methods", "defaults")
            if is_cxx and dice.chance(0.2)
        ]
        rest += [("text", "std::string")] if "string" in extras else []
        rest += [("n1", "Noisy"), ("n2", "Noisy")] if "noisy" in extras else []
        name = f"{case}_rec"
        spelling = name if is_cxx or dice.chance(0.5) else f"struct {name}"
        return Record(name, spelling, dict([first, *dice.shuffled(rest)]), tuple(extras))

    def offers(self) -> set[str]:
        offers = {"methods"} & set(self.extras)
        offers |= {"aggregate"} if "noisy" not in self.extras else set()
        return offers | ({"pod"} if set(self.extras) <= {"methods"} else set())

    def definition(self, is_cxx: bool) -> list[str]:
        lengths = {"s": "[12]", "more": "[9]"}
        defaults = {"c": " = 7", "d": " = 2"} if "defaults" in self.extras else {}
        lines = [
            f"  {kind} {name}{lengths.get(name, '')}{defaults.get(name, '')};"
            for name, kind in self.fields.items()
        ]
        if "methods" in self.extras:
            lines += [
                "  void bump(int by) { x += by; c += by; }",
                "  long total() const { return (long)y + this->d; }",
                f"  {self.name} &self() {{ return *this; }}",
                f"  void absorb(const {self.name} &o) {{ c += o.d; d = (int)o.c; }}",
            ]
        if is_cxx or self.spelling != self.name:
            return [f"struct {self.name} {{", *lines, "};"]
        return ["typedef struct {", *lines, f"}} {self.name};"]

    def initialiser(self, number: Callable[[int, str], str]) -> str:
        fixed = {
            "s": '"abc"',
            "v": "{1, 2}",
            "more": "{3}",
            "text": '"def"',
            "n1": "{}",
            "n2": "{}",
        }
        values = (
            fixed.get(name) or number(at, kind)
            for at, (name, kind) in enumerate(self.fields.items())
        )
        return "{" + ", ".join(values) + "}"

    def words(self) -> dict[str, str]:
        first = next(iter(self.fields))
        names = [f"b{index}" for index in range(len(self.fields))]
        return {name: name for name in self.fields} | {
            "R": self.spelling,
            "first": first,
            "first_type": self.fields[first],
            "positional": self.initialiser(lambda at, _: str(at + 1)),
            "ticking": self.initialiser(lambda _, kind: f"({kind})(tick() % 9)"),
            "bindings": ", ".join(names),
            "unbind": " ".join(f"(void){name};" for name in names),
        }

    def fill(self, e: str) -> str:
        text = f" {e}.text = std::string(20 + i, 't');" if "string" in self.extras else ""
        return (
            f"{e}.x = i; {e}.y = i * 5 % 7; {e}.c = 100 + i; {e}.d = i * 3 % 8; "
            f"{e}.v.u = {e}.v.w = i; "
            f'{e}.tag = {e}.k = 1; {e}.more[0] = i; strcpy({e}.s, "name");{text}'
        )

    def show(self, e: str) -> str:
        parts = ["x", "y", "c", "d", "v.u", "v.w", "tag", "k", "s[1]", "more[0]"]
        parts += ["text.size()"] if "string" in self.extras else []
        return " ".join(f"see({e}.{part});" for part in parts)


def records(dice: Dice, name: str, is_cxx: bool, is_scattered: bool = False) -> Case:
    record, storage = Record.choose(dice, name, is_cxx), Storage.choose(dice, is_cxx)
    a, element = storage.path(name, "all"), record.spelling
    n = f"{a}.size()" if storage.kind == "vector" else "8"
    at = "order[i]" if is_scattered else "i"
    loops = [
        [f"for (int i = 0; i < 8; i++) {a}[{at}].x += {a}[{at}].y; // hot"],
        [
            f"fn void {name}_step({element} *p, int n) {{\n"
            f"  for (int i = 0; i < n; i++) p[{at}].x += p[{at}].y; // hot\n}}",
            f"{name}_step({storage.start(a)}, 8);",
        ],
    ]
    if is_cxx and "range" in storage.offers() and not is_scattered:
        loops.append([f"for (auto &e : {a}) e.x += e.y; // hot"])
    setup = [
        f"type struct {name}_pair {{ int u, w; }};",
        *(f"type {line}" for line in record.definition(is_cxx)),
        *storage.create(name, {"all": element}, "8"),
        f"for (int i = 0; i < 8; i++) {{ {record.fill(f'{a}[i]')} }}",
        *dice.pick(loops),
    ]
    offers = language(is_cxx) | storage.offers() | record.offers()
    words = record.words() | {"a": a, "n": n, "p": storage.start(a)}
    end = [
        f"for (int i = 0; i < (int){n}; i++) {{ {record.show(f'{a}[i]')} }}",
        *storage.destroy(a),
    ]
    return assemble(name, setup, choose_pieces("records", dice, name, offers, words), end)


def arrays(dice: Dice, name: str, is_cxx: bool) -> Case:
    storage = Storage.choose(dice, is_cxx)
    first = dice.pick(NUMBERS)
    second = first if dice.chance(0.4) else dice.pick(NUMBERS)
    a, b = storage.path(name, "left"), storage.path(name, "right")
    p, q = storage.start(a), storage.start(b)
    n = f"{a}.size()" if storage.kind == "vector" else "8"
    loop = dice.pick(
        [
            [f"for (int i = 0; i < 8; i++) {{ int k = order[i]; see({a}[k] * {b}[k]); }} // hot"],
            [f"for (int i = 0; i < 8; i++) {a}[order[i]] += ({first}){b}[order[i]]; // hot"],
            [
                f"fn void {name}_step({first} *l, const {second} *r) {{\n"
                f"  for (int i = 0; i < 8; i++) l[order[i]] += ({first})r[order[i]]; // hot\n}}",
                f"{name}_step({p}, {q});",
            ],
        ]
    )
    setup = [
        *storage.create(name, {"left": first, "right": second}, "8"),
        f"for (int i = 0; i < 8; i++) {{ {a}[i] = i * 5 % 7; {b}[i] = 10 - i; }}",
        *loop,
    ]
    offers = language(is_cxx) | storage.offers() | ({"alike"} if first == second else set())
    words = {"a": a, "b": b, "A": first, "B": second, "n": n, "p": p, "q": q}
    end = [f"for (int i = 0; i < (int){n}; i++) {{ see({a}[i]); see({b}[i]); }}"]
    end += storage.destroy(a) + storage.destroy(b)
    return assemble(name, setup, choose_pieces("arrays", dice, name, offers, words), end)


def grids(dice: Dice, name: str, is_cxx: bool) -> Case:
    storage, element = Storage.choose(dice, is_cxx), dice.pick(NUMBERS)
    height, width = dice.pick([(20, 20), (18, 24), (24, 17)])
    a, h, w = storage.path(name, "cells"), f"{name}_H", f"{name}_W"
    setup = [f"type enum {{ {h} = {height}, {w} = {width} }};"]
    is_nested = (
        storage.kind in ("array", "vector") and storage.place == "local" and dice.chance(0.6)
    )
    form = f"{a}[{{0}}][{{1}}]" if is_nested else f"{a}[({{0}}) * {w} + ({{1}})]"
    if not is_nested:
        setup += storage.create(name, {"cells": element}, f"{h} * {w}")
    elif storage.kind == "array":
        setup.append(f"{element} {a}[{h}][{w}];")
    else:
        setup.append(f"std::vector<std::vector<{element}>> {a}({h}, std::vector<{element}>({w}));")
    if not is_nested and dice.chance(0.4):
        setup.append(
            f"fn {element} *{name}_at({element} *all, int r, int c) {{ return &all[r * {w} + c]; }}"
        )
        form = f"(*{name}_at({storage.start(a)}, {{0}}, {{1}}))"
    each = f"for (int c = 0; c < {w}; c++) for (int r = 0; r < {h}; r++)"
    setup += [
        f"{each} at(r, c) = (r * 3 + c) % 11;",
        f"{{ unsigned sum = 0; for (int c = 0; c < {w}; c++)",
        f"  for (int r = 0; r < {h}; r++) sum = sum * 3 + (unsigned)at(r, c); // hot",
        "see(sum); }",
    ]
    offers = language(is_cxx) | storage.offers() | {"nested" if is_nested else "flat"}
    offers |= {"integer"} if element in ("int", "long") else set()
    words = {
        "a": a,
        "A": element,
        "h": h,
        "w": w,
        "p": "&at(0, 0)" if is_nested else storage.start(a),
    }
    end = [f"{each} see(at(r, c));", *storage.destroy(a)]
    case = assemble(name, setup, choose_pieces("grids", dice, name, offers, words), end)
    first, *pieces, last = expand([case.setup, *case.pieces, case.ending], "at", form)
    return replace(case, setup=first, pieces=tuple(pieces), ending=last)


# What thread t does to its number S in iteration i. `other` may point to S.
UPDATES = [
    "S += order[i];",
    "S++;",
    "if (order[i] > 3) S += 2;",
    "S -= order[i]; if (i == t + 2) break;",
    "if (order[i] > S) S = order[i];",
    "S = S * 2 + order[i];",
    "if (i % 2) continue; S = S + 1;",
    "S += *other;",
    "S += 1; see(*other);",
    "S += 1; if (i == 3) return;",
    "S += (int)tick() % 3;",
]


def threads(dice: Dice, name: str, is_cxx: bool) -> Case:
    """The threads run one after the other, so that they may look at each other's numbers."""
    storage, number = Storage.choose(dice, is_cxx), dice.pick([*NUMBERS, "unsigned"])
    is_scalar = dice.chance(0.55)
    element = number if is_scalar else f"struct {name}_slot"
    field = "" if is_scalar else ".value"
    a = storage.path(name, "slots")
    setup = [] if is_scalar else [f"type struct {name}_slot {{ int id; {number} value; }};"]
    slot, argument = dice.pick(
        [
            (f"all[t]{field}", storage.start(a)),
            ("*all" if is_scalar else "all->value", f"&{a}[t]"),
        ]
    )
    other = dice.pick([f"&{a}[t]{field}", f"&{a}[0]{field}", "&seven"])
    update = dice.pick(UPDATES).replace("S", f"({slot})" if slot == "*all" else slot)
    setup += [
        f"fn void {name}_work({element} *all, int t, const {number} *other) {{ (void)other;\n"
        f"  for (int i = 0; i < 4 * t; i++) {{ // hot\n    {update} // apart\n  }}\n}}",
        *storage.create(name, {"slots": element}, "3"),
        f"{number} seven = 7; (void)seven;",
        f"for (int t = 0; t < 3; t++) {a}[t]{field} = t + 1;",
        f"type struct {name}_job {{ {element} *all; int t; const {number} *other; }};",
        f"fn void *{name}_run(void *any) {{ struct {name}_job *job = (struct {name}_job *)any; "
        f"{name}_work(job->all, job->t, job->other); return NULL; }}",
        f"for (int t = 0; t < 3; t++) {{ struct {name}_job job = {{{argument}, t, {other}}};",
        f"  pthread_t id; pthread_create(&id, NULL, {name}_run, &job); pthread_join(id, NULL); }}",
    ]
    offers = language(is_cxx) | storage.offers() | {"pod"} | ({"scalar"} if is_scalar else set())
    words = {"a": a, "E": element, "n": "3", "p": storage.start(a)}
    pieces = expand(choose_pieces("threads", dice, name, offers, words), "of", f"{a}[{{0}}]{field}")
    end = [f"for (int t = 0; t < 3; t++) see({a}[t]{field});", *storage.destroy(a)]
    return assemble(name, setup, pieces, end)


@dataclass(frozen=True)
class Family:
    generate: Callable[[Dice, str, bool], Case]
    # The made-up profile under which its rules fire.
    walk: str
    rules: tuple[str, ...]


FAMILIES = {
    "records": Family(records, "records", ("aos-to-soa", "field-reorder")),
    "scattered": Family(
        partial(records, is_scattered=True), "scattered", ("struct-split", "field-reorder")
    ),
    "arrays": Family(arrays, "scattered", ("array-merge",)),
    "grids": Family(grids, "columns", ("transpose-layout",)),
    "selects": Family(selects, "columns", ("branchless",)),
    "threads": Family(threads, "shared", ("false-sharing",)),
    "gathers": Family(gathers, "misses", ("prefetch", "huge-pages")),
    "containers": Family(containers, "columns", ("avoid-copy", "reserve")),
    "chains": Family(chains, "rows", ("branch-reorder",)),
    "reductions": Family(reductions, "rows", ("split-reduction",)),
    "divisions": Family(divisions, "rows", ("invariant-division",)),
    "passes": Family(passes, "records", ("loop-fusion",)),
    "arms": Family(rare_arms, "rows", ("branch-hint", "code-layout")),
}
