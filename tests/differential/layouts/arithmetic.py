"""Loops that fold, loops that divide, and runs of loops over the same arrays.

Floating-point data are small whole numbers, so a sum is exact in any order. The pointers that a
loop is given may lead into its data, to its limit or to its divisor.
"""

from ..generator.dice import Dice
from .case import Case, Piece

COUNT = 40
PARAMETERS = "double *a, double *b, unsigned *u, int *limit, double *total, unsigned *word, int n"
CXX_PARAMETERS = ", std::vector<double> &v, std::vector<double> &w"

# Each gives the body `i` and `x`.
LOOPS = [
    "for (int i = 0; i < n; i++) { double x = a[i];",
    "for (int i = n - 1; i >= 0; --i) { const double x = a[i];",
    "for (int i = 1; i <= n - 2; i += 3) { const double x = a[i + 1];",
    "for (size_t i = 0; i + 1 < (size_t)n; ++i) { const double x = a[i];",
    "for (int i = -5, end = n - 5; i != end; ++i) { const double x = a[i + 5];",
    "for (int i = 0; i < *limit; i++) { const double x = a[i];",
    "for (k = 2; k < n; k++) { const int i = k; const double x = a[k];",
    "for (const double *p = a; p < a + n; p += 2) { const int i = (int)(p - a); double x = *p;",
    "for (unsigned i = (unsigned)n; i > 0; i--) { const double x = b[i - 1];",
    "while (k < n) { const int i = k++; const double x = a[i];",
    "for (int i = 0; i < n; i++) { const double x = a[i]; if (x > 4) i++;",
    "for (int i = 0; i < n; i++) { const double x = a[i]; n -= x > 4;",
]
CXX_LOOPS = [
    "for (const auto &x : v) { const int i = k++;",
    "for (double x : v) { const int i = 3; x += 1;",
    "for (auto at = v.begin(); at != v.end(); ++at) { const int i = 2; const double x = *at;",
    "for (size_t i = 0; i < v.size(); ++i) { const double x = v[i];",
    "for (size_t i = 0; i < v.size(); ++i) { const double x = v[i]; if (x > 4) w.pop_back();",
]
ODDITIES = [
    "if (x < -2) continue;",
    "if (x > 5 && i > 20) break;",
    "if (x > 5 && i > 30) return;",
    "*limit -= x > 4;",
    "*word += 1;",
    "b[3] = 1;",
    "u[2] = 7;",
    "see(s);",
    "see(*total);",
    "{ static int calls; calls++; u[0] = (unsigned)calls; }",
]
FOLDS = [
    "s += x;",
    "s = s - x * 2 + b[1];",
    "s = x + s;",
    "s = x - s;",
    "if (x > 0) s -= x; else f += (float)x;",
    "switch ((int)x) { case 1: s += 3; break; default: f -= 1; }",
    "g *= x > 3 ? 2 : x < -3 ? 0.5 : 1;",
    "if (x > high) high = x;",
    "high = high < x ? x : high;",
    "if (low >= (int)x - (int)i) low = (int)x - (int)i;",
    "if (x > high) { high = x; k = 0 * k + k; }",
    "*total += x;",
    "if (x > 2) *total -= 1;",
    "b[2] += x;",
    "if (x < b[4]) b[4] = x;",
    "h = h * 31 + (unsigned)(int)x;",
    "h = (h << 5) - h + u[4];",
    "h += (h << 3) + 1;",
    "h *= (unsigned)i | 1;",
    "h = h * *word + 5;",
    "h = (h ^ 5) * 17;",
    "h = h * 3 + (h >> 4);",
    "wide = (unsigned long)i + wide * 1099511628211;",
    "wide = (unsigned)wide * 7 + 1;",
    "tiny = (unsigned char)(tiny * 37 + (int)x);",
    "*word = *word * 33 + u[2];",
    "sign *= (int)x < 0 ? -1 : i == 9 ? 0 : 1;",
]
DIVISIONS = [
    "h += u[i & 7] * 2654435761U % D;",
    "h += (h * 77 + 3) / D;",
    "wide += (wide * 1099511628211 + 1) % D;",
    "wide /= D; wide += h * 99991UL;",
    "low += (int)(x * 1e8) / D % 1000;",
    "low += ((int)x - 3) % D;",
    "s += (double)((long)(x * 1e17) / D % 4096);",
    "tiny = (unsigned char)(tiny * 5 + 1); tiny %= D;",
    "low += (int)((i + 1) % D);",
    "low += (int)((i + n - 1) % n);",
    "sign = (int)((sign + 1) % D);",
    "h += $bucket(u[i & 7] * 40503, word);",
    "if (m != 0) h += (unsigned)(900 * (int)x / m);",
    "u[i & 7] = (h++ * 977) % D + 1;",
]
DIVISORS = ["n", "(n + 3)", "*word", "(int)u[2]", "(long)u[3]", "(unsigned long)n", "(-n)"]
DIVISORS += ["(*limit + 50)", "(2 * n + 1)", "(unsigned char)n"]

# Each has a hole for the counter, which the body gets as {i}.
PASSES = [
    *["for (int {i} = 0; {i} < n; {i}++)"] * 6,
    "for (int {i} = 1; {i} < n - 1; ++{i})",
    "for (int {i} = 0; {i} <= n - 1; ++{i})",
    "for (long {i} = 0; {i} < n; ++{i})",
    "for (size_t {i} = 0; {i} < (size_t)n; ++{i})",
    "for (int {i} = 0; {i} < *limit; {i}++)",
    "for (int {i} = 0; {i} < n; {i} += 2)",
    "for (int {i} = n - 1; {i} >= 0; {i}--)",
]
STEPS = [
    *["a[{i}] += b[{i}];", "b[{i}] = a[{i}] - 1;", "s += a[{i}];"] * 2,
    "b[{i}] = a[{i} + 1] + a[{i} + 2];",
    "a[{i} + 1] = b[{i}];",
    "a[{i}] = {i} > 0 ? b[{i} - 1] : 2;",
    "a[{i}] -= a[0];",
    "b[{i}] += s;",
    "{{ f = (float)a[{i}]; b[{i}] = f; }}",
    "{{ const double m = a[{i}]; h = h * 3 + (m > 0); }}",
    "b[{i}] += m;",
    "{{ if (a[{i}] > 2) continue; h += 2; }}",
    "{{ *limit -= a[{i}] > 4; b[{i}] += 1; }}",
    "*total += a[{i}];",
    "u[{i} & 7] += a[{i}] > 0;",
    *["for (int c = 0; c < 3; c++) grid[{i}][c] += a[{i}];"] * 2,
    "for (int d = 0; d < 3; d++) grid[{i}][d] -= grid[{i} + 1][2 - d];",
    "for (k = 0; k < 2; k++) b[{i}] += grid[{i}][k + 1];",
]
CXX_PASSES = [
    "for (auto &e : v) e += 1;",
    "for (const double &e : v) s += e;",
    "for (double e : v) { e *= 2; g += e; }",
    "for (auto &i : w) i -= v[0];",
    "for (size_t i = 0; i < v.size(); ++i) v[i] += w[i];",
    "for (size_t j = 1; j < v.size(); ++j) w[j] = v[j - 1];",
]
BETWEEN = ["s = 2;", "g = s;", "a[1] = 3;", "n -= n > 3;", "f = 1;", "see(h);", "k = 1;", "m++;"]
BETWEEN += ["const double high_too = high;\n(void)high_too;", "/* Next. */"]


def framed(dice: Dice, name: str, is_cxx: bool, mark: str, code: list[str]) -> Case:
    """A function around the code, called with sizes and pointers of all kinds."""
    work = [
        f"void {name}_work({PARAMETERS}{CXX_PARAMETERS * is_cxx}) {{",
        "double s = 1, g = 1, high = -2; float f = 0; unsigned h = 7; unsigned long wide = 3;",
        "unsigned char tiny = 1; int k = 0, low = 3, sign = 1, m = n % 3 - 1;",
        f"double grid[{COUNT + 1}][3] = {{{{0}}}};",
        "(void)a; (void)b; (void)u; (void)limit; (void)total; (void)word;",
        "(void)v; (void)w;" * is_cxx,
        *code,
        "see(s); see(g); see(high); see(h); see_bytes(&wide, sizeof wide); see(tiny); see(low);",
        "see(sign); see(m); see_bytes(grid, sizeof grid);",
        "see(k); see(f);" if dice.chance(0.5) else "k = 0; f = 0; see(k + f);",
        "}",
    ]
    definitions = [
        f"type static inline unsigned {name}_bucket(unsigned key, const unsigned *size) {{",
        "type return key % *size; }",
        ("type static inline " if dice.chance(0.3) else "fn ") + "\n".join(filter(None, work)),
    ]
    size = COUNT + 3
    pointers = [
        "trial & 1 ? a + trial / 8 : b",
        "u",
        "trial & 2 ? (int *)&u[8] : &limit",
        "trial & 4 ? &a[5] : &total",
        "trial % 3 ? &u[2] : &word",
    ]
    main = [
        f"// waits: {mark}",
        "for (int trial = 0; trial < 16; trial++) {",
        f"const int n = trial * {dice.pick([7, 11, 13])} % {COUNT - 1};",
        f"double a[{size}], b[{size}], total = 2; int limit = n; unsigned word = 9;",
        "unsigned u[9] = {3, 4000000000U, 5, 1, 77, 2, 65536, 8, (unsigned)n};",
        f"for (int i = 0; i < {size}; i++) {{ a[i] = (i * 7 + trial) % 11 - 4; b[i] = i % 4; }}",
        f"std::vector<double> v(a, a + n + 1), w(b, b + (trial & 1 ? n + 1 : {size}));" * is_cxx,
        f"{name}_work(a, {', '.join(pointers)}, n{', v, trial & 4 ? v : w' * is_cxx});",
        "see_bytes(u, sizeof u); see(total); see(limit); see(word);",
        f"for (int i = 0; i < {size}; i++) see(a[i] + 1024 * b[i]);",
        "for (double e : v) see(e); for (double e : w) see(e);" * is_cxx,
        "}",
    ]
    setup = Piece("setup", tuple(definitions)).filled({"bucket": f"{name}_bucket"})
    return Case(name, setup, (), Piece("end", tuple(filter(None, main))))


def loop_of(dice: Dice, is_cxx: bool, statements: list[str]) -> list[str]:
    oddities = [dice.pick(ODDITIES)] * dice.chance(0.4)
    header = dice.pick(LOOPS + CXX_LOOPS * 2 * is_cxx)
    return [header, "(void)i; (void)x;", *dice.shuffled(statements + oddities), "}"]


def reductions(dice: Dice, name: str, is_cxx: bool) -> Case:
    folds = [dice.pick(FOLDS) for _ in range(dice.pick([1, 1, 2, 3]))]
    return framed(dice, name, is_cxx, "chain", loop_of(dice, is_cxx, folds))


def divisions(dice: Dice, name: str, is_cxx: bool) -> Case:
    # Vectors have an element even where n is 0, and most divisors then are.
    statements = [
        dice.pick(DIVISIONS).replace("D", dice.pick(DIVISORS)) for _ in range(dice.pick([1, 2]))
    ]
    code = ["if (n == 0) v.clear();" * is_cxx, *loop_of(dice, is_cxx, statements)]
    return framed(dice, name, is_cxx, "divider", code)


def passes(dice: Dice, name: str, is_cxx: bool) -> Case:
    code: list[str] = []
    over_vectors = is_cxx and dice.chance(0.5)
    between = dice.shuffled(BETWEEN)
    for _ in range(dice.pick([2, 2, 3, 4])):
        code += [between.pop()] * (bool(code) and dice.chance(0.3))
        counter = dice.pick("iij")
        indexed = f"{dice.pick(PASSES)}\n{dice.pick(STEPS)}".format(i=counter)
        code.append(dice.pick(CXX_PASSES) if over_vectors else indexed)
    return framed(dice, name, is_cxx, "memory", code)
