"""Loops and helpers full of unpredictable branches, for the branchless rule.

The data is hostile: extreme integers, NaN and both zeros, null pointers, and arrays with no room
to spare. Much of the code is defined only under the test around it.
"""

from ..generator.dice import Dice
from .case import Case, Piece

MARK = " // mispredicts"
COUNT = 24

TESTS = [
    "x > 3",
    "x & 1",
    "a[i] < b[i]",
    "u[i] % 3 == 1",
    "!(d[i] <= 0)",
    "d[i] > f",
    "r[i].key",
    "s < x",
    "(h & 4) != 0",
    "x >= -2 && x < 9",
    "x == 5 || u[i] > 7",
    "i > 0 && a[i - 1] > x",
    "i + 1 >= n || b[i + 1] > 0",
    "p[i] && *p[i] > 2",
    "!p[i]",
    "$small(x)",
    "b[i] != 0 && 50 / b[i] > 4",
    "c < 100",
    "(x > 0 ? x : 2) < 6",
]
# Tests that only the first of a statement may be.
EFFECTS = ["tick() % 3", "(h = h * 5 + 1) & 8", "tick() & 2 && x > 0"]
NUMBERS = ["x", "a[i]", "b[i]", "u[i]", "c", "r[i].value", "i", "0", "1", "-3", "300", "(x >> 2)"]
NUMBERS += ["(x < b[i] ? x : b[i])", "$small(b[i])", "(x > 0 && c > 9)", "table[c & 3]", "*total"]
FLOATS = ["d[i]", "-0.0", "0.0", "x", "d[i] * 2", "r[i].weight", "-f", "1.5f"]
UPDATES = [
    "s += N;",
    "s -= N;",
    "s = N;",
    "s++;",
    "h ^= (unsigned)N;",
    "h &= (unsigned)N;",
    "h *= 3;",
    "h >>= 1;",
    "h = (unsigned)N;",
    "c = (unsigned char)N;",
    "c += 7;",
    "x = (int)N;",
    "f += F;",
    "f -= F;",
    "f = F;",
    "g *= 0.5f;",
    "g += (float)F;",
    "b[i] = (int)N % 100;",
    "b[n - 1 - i] = 4;",
    "u[i] += (unsigned)N;",
    "u[x & 3]++;",
    "u[c & 7] -= 2;",
    "*total += N & 255;",
    "r[i].value = (short)N;",
    "r[i].bits = 1;",
    "r[i] = r[0];",
    "best = r[i];",
    "{ long t = N; s = t / 2; }",
    "{ int t = b[i]; b[i] = b[0]; b[0] = t; }",
    "{ spare = b[i]; b[i] = b[1]; b[1] = spare; }",
    "{ kept = x; h += (unsigned)kept; }",
    "$swap(&b[i], &b[n / 2]);",
    "late = x, is_set = 1;",
    "last = &a[i];",
    "see(x);",
]
CXX_UPDATES = [
    "v.push_back(x);",
    "v.push_back((int)N);",
    "given.push_back(b[i]);",
    "std::swap(x, b[i]);",
    "s = std::max(s, (long)b[i]);",
    "w[i] = x;",
    "s += w[i];",
    "s += (long)seen.size();",
    "{ const auto &e = r[i]; s += e.value; }",
]
# Each is undefined, or out of bounds, where its test fails.
GUARDED = [
    ("p[i]", "s += *p[i];"),
    ("p[i] != NULL", "*p[i] ^= 1;"),
    ("q", "s += q->value;"),
    ("q", "q->key++;"),
    ("x >= 0 && x < n", "s += a[x];"),
    ("(unsigned)x < (unsigned)n", "b[x] = i;"),
    ("(unsigned)x < 4", "s += table[x];"),
    ("(unsigned)x < (unsigned)n", "f += r[x].weight;"),
    ("x > 0", "s += 1000 / x;"),
    ("x > 0", "h %= (unsigned)x;"),
    ("x > 0", "h /= (unsigned)x;"),
    ("x > -99 && x < 99", "s += x * x + 1;"),
    ("x > -99", "x = -x;"),
    ("x < 99", "x++;"),
    ("x >= 0 && x < 30", "h += 1 << x;"),
    ("x >= 0 && x < 30", "h <<= x;"),
    ("d[i] > -99 && d[i] < 99", "s += (int)d[i];"),
    ("is_set", "s += late;"),
    ("last", "s += last - a;"),
    ("k < 3 && x > 1", "out[k++] = x;"),
    ("end != out + 3 && x & 2", "*end++ = x;"),
]


class Writer:
    def __init__(self, dice: Dice, is_cxx: bool) -> None:
        self.dice = dice
        self.updates = UPDATES + (CXX_UPDATES * 2 if is_cxx else [])
        # Arms that assign the same things are the usual case.
        self.favourites = dice.shuffled(self.updates)[:2]

    def update(self) -> str:
        form = self.dice.pick(self.favourites if self.dice.chance(0.6) else self.updates)
        return form.replace("N", self.dice.pick(NUMBERS)).replace("F", self.dice.pick(FLOATS))

    def arm(self, depth: int) -> list[str]:
        lines = []
        for _ in range(self.dice.pick([1, 1, 2])):
            nests = depth < 1 and self.dice.chance(0.2)
            lines += self.decision(depth + 1) if nests else [self.update()]
        return lines + (["continue;"] if self.dice.chance(0.08) else [])

    def ladder(self, result: str) -> list[str]:
        subject = self.dice.pick(["x", "c", "d[i]", "u[i]"])
        sign = self.dice.pick(["<", ">=", "=="])
        bounds = self.dice.shuffled([1, 3, 5, 9, 120])[:3]
        bounds = sorted(bounds, reverse=sign == ">=") if self.dice.chance(0.7) else bounds
        values = self.dice.pick([[0, 1, 2, 3], [7, -1, 300, 0], [1, 0, 1, 0]])
        lines = [
            f"{'else ' * bool(at)}if ({subject} {sign} {bound}) {result} {values[at]};{MARK}"
            for at, bound in enumerate(bounds)
        ]
        return lines + ([f"else {result} {values[3]};"] if self.dice.chance(0.7) else [])

    def switch(self) -> list[str]:
        labels = [f"case {value}:" for value in self.dice.shuffled([-2, 0, 1, 2, 5, 9])[:4]]
        step = self.dice.pick(["s +=", "s =", "h ^=", "u[i] =", "f +=", ""])
        lines = [f"switch ({self.dice.pick(['x', 'x % 4', 'c - 3', '(long)a[i]'])}) {{{MARK}"]
        for label in self.dice.shuffled(labels + ["default:"] * self.dice.chance(0.5)):
            action = f"{step} {self.dice.pick([1, 2, 40, 0])};" if step else self.update()
            ending = self.dice.pick(["break;"] * 6 + ["continue;", "__attribute__((fallthrough));"])
            lines += [f"{label} {action} {ending}"]
        return [*lines, "case 77: break;", "}"]

    def decision(self, depth: int = 0) -> list[str]:
        kind = self.dice.pick(["if"] * 4 + ["guarded"] * 3 + ["ladder", "switch", "choice"])
        if kind == "ladder":
            return self.ladder(self.dice.pick(["s +=", "s =", "b[i] =", "f =", "f +="]))
        if kind == "switch":
            return self.switch()
        test = self.dice.pick(TESTS + EFFECTS)
        if kind == "choice":
            first, second = (self.dice.pick(NUMBERS) for _ in range(2))
            target = self.dice.pick(["s +=", "f =", "r[i].weight ="])
            return [f"{target} ({test}) ? (long){first} : (long){second};{MARK}"]
        first_lines = []
        if kind == "guarded":
            test, action = self.dice.pick(GUARDED)
            first_lines = [action]
        body = first_lines + (self.arm(depth) if not first_lines or self.dice.chance(0.4) else [])
        other = ["} else {", *self.arm(depth)] if self.dice.chance(0.4) else []
        return [f"if ({test}) {{{MARK}", *body, *other, "}"]


def selects(dice: Dice, name: str, is_cxx: bool) -> Case:
    writer = Writer(dice, is_cxx)
    record = f"struct {name}_rec"
    helpers = [
        f"type {record} {{ int key; short value; unsigned bits : 2; double weight; }};",
        f"type static inline int {name}_small(int x) {{ return x > -5 && x < 5; }}",
        f"type static inline void {name}_swap(int *l, int *r) {{ int t = *l; *l = *r; *r = t; }}",
        f"type static inline long {name}_class(int x, const double *d, const unsigned *u, "
        "int i) {",
        "type const unsigned char c = (unsigned char)x; (void)c; (void)d; (void)u; (void)i;",
        *(f"type {line}" for line in writer.ladder("return")),
        "type return x / 2; }",
    ]
    vectors = ", std::vector<int> &given, const std::vector<int> &seen" * is_cxx
    work = [
        f"static inline void {name}_work(const int *a, int *b, unsigned *u, const double *d, "
        "int **p,",
        f"{record} *r, long *total, int *out, int n{vectors}) {{",
        "static const int table[4] = {3, 1, 4, 1};",
        "long s = 0; unsigned h = 1; double f = -0.0; float g = 1; unsigned char c = 5;",
        "int k = 0, spare = 0, kept = 0, late, is_set = 0, *end = out; "
        f"const int *last = NULL; {record} best = r[0];",
        "std::vector<int> v, w(n);" * is_cxx,
        "for (int i = 0; i < n; i++) {",
        f"int x = a[i]; {record} *q = x & 4 ? NULL : &r[i];",
        f"h += (unsigned){name}_class(x, d, u, i); c = (unsigned char)(c * 7 + i); (void)q;",
        "see(s); see(h); see_bytes(&f, f == f ? sizeof f : 0);" * dice.chance(0.5),
        *(line for _ in range(dice.pick([1, 2, 3])) for line in writer.decision()),
        "h += (unsigned)x;" * dice.chance(0.5),
        "}",
        "see(s); see(h); see(c); see(g); see_bytes(&f, f == f ? sizeof f : 0); see(k); "
        "see(end - out);",
        "see(best.value); see(last ? *last : 0); if (is_set) see(late);",
        "see(kept); spare = 1; see(spare); (void)table; (void)b; (void)p; (void)total;",
        "for (int e : v) see(e); for (int e : w) see(e); (void)given; (void)seen;" * is_cxx,
        "}",
    ]
    integers = [*range(-3, 11), 2147483647, "-2147483647 - 1", 100, 31, 32]
    reals = ["0.0", "-0.0", "-0.0", '__builtin_nan("")', "1e300", "2.5", "-7.25", "4", "9"]

    def some(values: list[int | str] | list[str]) -> str:
        return ", ".join(str(dice.pick(values)) for _ in range(COUNT))

    main = [
        f"int a[] = {{{some(integers)}}};",
        f"double d[] = {{{some(reals)}}};",
        f"int b[{COUNT}], *p[{COUNT}], out[3] = {{0}}; unsigned u[{COUNT}]; {record} r[{COUNT}]; "
        "long total = 0;",
        f"for (int i = 0; i < {COUNT}; i++) {{ b[i] = i * 5 % 7 - 2; u[i] = i * 11 % 13; "
        "p[i] = a[i] & 2 ? &b[i] : NULL;",
        "r[i].key = i % 3; r[i].value = (short)(i - 9); r[i].bits = 0; r[i].weight = d[i]; }",
        "std::vector<int> given, other;" * is_cxx,
        f"{name}_work(a, b, u, d, p, r, &total, out, "
        f"{COUNT}{dice.pick([', given, given', ', given, other']) * is_cxx});",
        "see_bytes(b, sizeof b); see_bytes(u, sizeof u); see_bytes(out, sizeof out); see(total);",
        f"for (int i = 0; i < {COUNT}; i++) see(r[i].key + 9 * r[i].value + r[i].bits), "
        "see(r[i].weight == r[i].weight ? r[i].weight : 1);",
        "for (int e : given) see(e);" * is_cxx,
    ]
    setup = Piece("setup", (*helpers, *(f"type {line}" for line in work if line)))
    names = {"small": f"{name}_small", "swap": f"{name}_swap"}
    return Case(name, setup.filled(names), (), Piece("end", tuple(filter(None, main))))
