"""Loops that look keys up in tables, for prefetch and huge-pages.

All that the loop does not read is missing or wild, so a look-ahead that goes further than it may
ends in a sanitizer.
"""

from ..generator.dice import Dice
from .case import Case, Piece, choose_pieces
from .storage import Storage

KEYS, SLOTS, WILD = 48, 64, 1_000_000_007

# The head of a loop, and its key. In the first list, `i` is the index of the key.
INDEXED = [
    ("for (int i = 0; i < n; i++)", "keys[i]"),
    ("for (size_t i = 0; i != (size_t)n; ++i)", "keys[i]"),
    ("for (long i = pick(0); i <= n - 1; i += 1)", "keys[i]"),
    ("int i = -1; for (int left = n; left-- > 0;)", "keys[++i]"),
    ("int i; for (i = 0; n > i; i = i + 1)", "keys[i]"),
]
OTHERS = [
    ("int at = 0; while (at < n)", "keys[at++]"),
    ("int at = n; while (at--)", "keys[at]"),
    ("for (int at = n - 1; at >= 0; at -= 2)", "keys[at]"),
    ("for (unsigned at = n; at > 0; at--)", "keys[at - 1]"),
    ("for (int *p = &keys[0], *e = p + n; p != e; p++)", "*p"),
    ("int *p = &keys[0]; for (int at = 0; at < n; at++, p++)", "p[0]"),
]
RANGES = [
    ("for (int each : keys)", "each"),
    ("for (const auto &each : keys)", "each"),
    ("for (auto it = keys.begin(); it != keys.end(); ++it)", "*it"),
    ("for (size_t at = 0; at < keys.size(); ++at)", "keys[at]"),
]
USES = [
    "sum += table[k];",
    "sum += table[links[k]];",
    "table[links[k]] += k;",
    "{ int m = links[k]; sum += table[links[m] * 3 % 64]; }",
    "sum += k > 9 && table[links[k]] > 3;",
    "for (int e = links[k] / 2; e < links[k]; e++) sum += table[links[e]];",
    "for (int e = links[k]; e > 9; e = e / 2) sum += table[e];",
    "sum += NAME_get(&table[0], &links[0], k);",
]


def gathers(dice: Dice, name: str, is_cxx: bool) -> Case:
    storage = Storage(Storage.choose(dice, is_cxx).kind, "local")
    is_vector = storage.kind == "vector"
    is_indexed = dice.chance(0.6)
    head, key = dice.pick(INDEXED if is_indexed else OTHERS + (RANGES * 2 if is_vector else []))
    offers = {"cxx" if is_cxx else "c"} | ({"vector"} if is_vector else {"raw"})
    offers |= {"indexed"} if is_indexed else set()
    words = {"wild": str(WILD), "keys": str(KEYS), "slots": str(SLOTS)}
    pieces = choose_pieces("gathers", dice, name, offers, words)

    def lines_of(kind: str) -> list[str]:
        lines = (line for piece in pieces for line in piece.lines)
        return [line.removeprefix(kind) for line in lines if line.startswith(kind)]

    arrays = {"keys": KEYS, "links": SLOTS, "table": SLOTS}
    parameter = "std::vector<int> &" if is_vector else "int *"
    arguments = [f"{name}_{a}" if is_vector else storage.start(f"{name}_{a}") for a in arrays]
    body = " ".join([f"int k = {key};", *lines_of("loop "), dice.pick(USES).replace("NAME", name)])
    setup = [
        f"type static inline int {name}_get(const int *table, const int *links, int k) "
        "{ if (k & 1) return table[k]; return table[links[k]]; }",
        *(f"type {line}" for line in lines_of("type ")),
        f"fn long {name}_run({', '.join(parameter + a for a in arrays)}, int n) {{\n"
        f"  long sum = 0; (void)links; (void)n; (void){name}_get;\n"
        f"  for (int j = 0; j < {KEYS}; j++) keys[j] = j * 37 % {SLOTS};\n"
        f"  for (int j = 0; j < {SLOTS}; j++) links[j] = j * 11 % {SLOTS}, table[j] = j % 7;\n"
        f"  {' '.join(lines_of('before '))}\n"
        f"  {head} {{ // hot\n    {body}\n  }}\n  return sum + table[3];\n}}",
    ]
    for array, length in arrays.items():
        # huge-pages passes over what it knows to be small.
        count = str(length) if "array" in storage.kind else f"(size_t){name}_size({length})"
        setup += storage.create(name, {array: "int"}, count)
    setup.insert(0, f"type static inline int {name}_size(int n) {{ return n; }}")
    setup.append(f"see({name}_run({', '.join(arguments)}, {KEYS}));")
    end = [line for array in arrays for line in storage.destroy(f"{name}_{array}")]
    return Case(name, Piece("setup", tuple(setup)), (), Piece("end", tuple(end)))
