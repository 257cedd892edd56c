"""Frames for the rules that spare copies and growth. Their pieces go inside the hot code."""

from ..generator.dice import Dice
from .case import Case, Piece, choose_pieces

HOLDER = "{ N_holder holder{ALL[1]}; T &same = holder.kept; (void)same;"
# How the copy `x` of an element of ALL comes about: the code before the pieces, and after them.
COPIES = [
    (["for (T x : ALL) { // copies"], ["}"]),
    (["for (int r = 0; r < 2; r++) {", "auto x = ALL[1]; // copies"], ["}"]),
    (["{ auto work = [&](T x) {"], ["};", "work(ALL[1]); // copies", "}"]),
    (["{ auto work = [&](auto x) {"], ["};", "work(ALL.front()); // copies", "}"]),
    ([HOLDER, "T x = holder.get();"], ["}"]),
    ([HOLDER, "auto &&x = holder.get();"], ["}"]),
    (["for (int r = 0; r < 3; r++) {", "T x(5 - r, 'b'); // copies"], ["}"]),
    (["for (int r = 0; r < 3; r++) {", "T x = ALL[r]; // copies", "x[0]++;"], ["}"]),
    (["{ T x(20, 'c');"], ["out.push_back(x); // copies", "see(*last); last = &first; }"]),
]

LOOPS = [
    "for (int i = 0; i < n; i++) {",
    "for (int i = n; i > 0; --i) {",
    "for (int i = low; i <= n; i += 2) {",
    "for (int i = (int)in.size() - 1; i >= 0; i--) {",
    "for (int i : in) {",
    "for (size_t k = 0; k + 1 < in.size(); k++) { int i = in[k];",
    "for (auto at = in.begin(); at != in.end(); ++at) { int i = *at;",
    "for (int y = 0; y < n; y++) for (int i = 0; i < low; i++) {",
    "for (int y = 0; y < n; y++) for (int i = 0; i < y; i++) {",
    "for (const auto &row : rows) for (int i : row) {",
    "for (int y = 0; y < n && y < 2; y++) for (size_t i = 0; i < rows[y].size(); i++) {",
    "for (long i = 0; i < (1L << 50); i++) { if (i > 5) break;",
]


def framed(name: str, before: list[str], pieces: list[Piece], after: list[str]) -> Case:
    return Case(name, Piece("setup", tuple(before)), tuple(pieces), Piece("end", tuple(after)))


def copied(dice: Dice, name: str) -> Case:
    kind = dice.pick(["std::vector<char>", "std::string"])
    rows, start = f"std::vector<{kind}>", f"(3, {kind}(20, 'a'))"
    everything, declaration = dice.pick(
        [
            ("all", [f"{rows} all{start};"]),
            (f"{name}_all", [f"global {rows} {name}_all{start};"]),
            ("(*owner)", [f"auto owner = std::make_shared<{rows}>{start};"]),
            ("box.all", [f"struct {{ {rows} all; }} box{{{rows}{start}}};"]),
        ]
    )
    opening, closing = dice.pick(COPIES)
    if HOLDER in opening:
        declaration.append(
            f"type struct {name}_holder {{ {kind} kept; {kind} get() const {{\n"
            "  return kept; // copies\n} };"
        )
    before = [
        *declaration,
        f"using T = {kind}; std::vector<T> out; T other(20, 'o');",
        "T &same = ALL[1]; char *inside = &ALL[1][0]; char first = 0; const char *last = &first;",
        "(void)same; (void)inside; (void)last;",
        *opening,
    ]
    after = ["see(x[0] + x.size());", *closing, "see(ALL[0][0] + ALL[1][0] + ALL[1].size());"]
    offers = {"moved" if "out.push_back" in closing[0] else "kept"}
    pieces = choose_pieces("copies", dice, name, offers, {"all": everything, "T": kind})

    def spelled(lines: list[str]) -> list[str]:
        return [line.replace("ALL", everything).replace("N_", f"{name}_") for line in lines]

    return framed(name, spelled(before), pieces, spelled(after))


def grown(dice: Dice, name: str) -> Case:
    kind = dice.pick(["std::vector<char>", "std::string"])
    target, declaration = dice.pick(
        [
            ("v", f"{kind} v;"),
            ("v", f"{kind} v(2, 'a');"),
            ("v", f"{kind} v; v.push_back('a');"),
            (f"{name}_v", f"global {kind} {name}_v;"),
            ("box.v", f"struct {{ {kind} v; }} box;"),
            ("(*owner)", f"auto owner = std::make_unique<{kind}>();"),
            ("many[1]", f"std::vector<{kind}> many(2);"),
        ]
    )
    before = [
        declaration,
        f"int n = pick({dice.pick([-4, 0, 3, 40])}), low = pick({dice.pick([-3, 0, 2])});",
        f"std::vector<int> in(pick({dice.pick([0, 1, 40])}), 3);",
        "std::vector<std::vector<int>> rows(2, in); const char *last = nullptr;",
        "see(n + low + rows.size());",
        "try {",
        dice.pick(LOOPS),
        dice.pick(["", "", f"if ({name}_wanted(i)) "]) + f"{target}.push_back((char)i); // grows",
        f"type inline bool {name}_wanted(long i) {{ return i % 3 != 1; }}",
    ]
    after = ["}", "if (last) see(*last);", "} catch (int) {}", f"for (char c : {target}) see(c);"]
    pieces = choose_pieces("growth", dice, name, set(), {"v": target, "T": kind})
    return framed(name, before, pieces, after)


def allocated(dice: Dice, name: str) -> Case:
    count = dice.pick(["4", "n", "n + r", "n - r"])
    is_zeroed = dice.chance(0.5)
    call = f"calloc({count}, sizeof *x)" if is_zeroed else f"malloc(({count}) * sizeof *x)"
    before = [
        "int n = pick(6); int *last = NULL;",
        f"for (int r = 0; r < pick({dice.pick([0, 3, 3])}); r++) {{",
        f"int *x = (int *){call}; // copies",
        f"see(++x[{count} - 1]);" if is_zeroed else f"see(x[{count} - 1] = r);",
        "x[0] = r;",
    ]
    after = ["free(x);", "}", "if (last) see(*last + n);", "free(last);"]
    return framed(name, before, choose_pieces("blocks", dice, name, set(), {}), after)


def containers(dice: Dice, name: str, is_cxx: bool) -> Case:
    frame = dice.pick([copied, copied, copied, grown, grown, allocated]) if is_cxx else allocated
    return frame(dice, name)
