"""Chains of tests and rare arms, run on every mix of some awkward inputs."""

from string import Template

from ..generator.dice import Dice
from .case import Case, Piece, catalog, choose_pieces

WORDS = ["", "a", "ab", "abc", "abd", "b", "if", "IF", "in", "int", "-", "\\xe9t"]
NUMBERS = ["0", "1", "2", "3", "7", "-1", "48", "97", "255", "256", "304"]
LETTERS = ["'a'", "'b'", "'i'", "'0'", "'9'", "' '", "'-'", "'A'", "'z'"]
# The strings and arrays have no room to spare, so that a read too far shows.
INPUTS = """\
static const char *const words[] = {$words};
static const int numbers[] = {$numbers, 2147483647, -2147483647 - 1};
static const double reals[] = {0.0, -0.0, 0.5, 1, 2.5, 3, -1, 1e300, __builtin_nan("")};
for (unsigned n = 0; n < 1500; n++) {
  int x = numbers[n % 13], y = numbers[n / 3 % 7], count = (int)(n % 3), state = 0;
  char c = (char)(n * 7);
  unsigned char u = (unsigned char)c;
  double d = reals[n % 9];
  char *s = strdup(words[n / 2 % 12]);
  size_t size = strlen(s);
  char *raw = (char *)memcpy(malloc(size + !size), s, size);
  int *a = (int *)calloc((size_t)count + !count, sizeof(int));
  struct $name one = {y, x & 3, s}, *p = n % 5 ? &one : NULL;
  (void)x, (void)y, (void)count, (void)state, (void)c, (void)u, (void)d, (void)raw, (void)p;"""
STRINGS = "  std::string text = s; std::string_view view(raw, size); (void)view;"
HELPERS = """\
type struct $name { int tag, value; const char *label; };
type static const unsigned char ${name}_table[8] __attribute__((unused)) = {1, 2, 2, 0, 3, 4};
fn inline int ${name}_in(int v, int low, int high) { return v >= low && v <= high; }
fn inline int ${name}_kind(char k) { switch (k) { case 'a': case 'b': return 1; case '0': \
return 2; default: if (k < 0) return 3; } return 0; }
fn inline int ${name}_is(const char *t, size_t n, const char *w) { return strlen(w) == n && \
!memcmp(t, w, n); }
fn inline int ${name}_sum(const struct $name *r) { int t = 0; for (int k = 0; k < 40; k++) \
t += r->value * k; return t; }
fn inline int ${name}_bump(int *v) { return ++*v; }"""


def framed(name: str, is_cxx: bool, pieces: list[Piece]) -> Case:
    words = {
        "name": name,
        "words": ", ".join(f'"{word}"' for word in WORDS),
        "numbers": ", ".join(NUMBERS),
    }
    setup = Template(f"{HELPERS}\n{INPUTS}").substitute(words).splitlines()
    setup = [line.replace("fn inline", "fn __attribute__((unused))") for line in setup]
    setup += [STRINGS] * is_cxx + ["  do {"]
    end = ("  } while (0);", "  see(state); free(s); free(raw); free(a);", "}")
    return Case(name, Piece("setup", tuple(setup)), tuple(pieces), Piece("end", end))


def conjunction(dice: Dice, name: str, subject: str, offers: set[str]) -> list[str]:
    """A test of the subject, after the tests that make it safe."""
    wanted = dice.pick(["trap", "number", "char", "real", "string"]) if dice.odd() else subject
    fitting = [p for p in catalog("tests") if wanted in p.needs and p.needs <= offers | {wanted}]
    word = dice.pick(WORDS[:-1])
    words = {
        "name": name,
        "k": dice.pick(NUMBERS),
        "m": dice.pick(NUMBERS),
        "c": dice.pick(LETTERS),
        "e": dice.pick(LETTERS),
        "w": f'"{word}"',
        "n": str(len(word)),
        "op": dice.pick(["==", "==", "==", "<", "<=", ">", ">=", "!="]),
        "class": dice.pick(["alpha", "digit", "space", "upper", "punct", "alnum", "xdigit"]),
    }
    return [f"({line})" if "?" in line else line for line in dice.pick(fitting).filled(words).lines]


def chains(dice: Dice, name: str, is_cxx: bool) -> Case:
    offers = {"cxx"} if is_cxx else set()
    subject = dice.pick(["number", "char", "real", "string", "string", "guarded", "ladder"])
    form = dice.pick(["else", "else", "row", "choice", "&&", "||"])
    count = dice.pick([2, 3, 4, 6])
    hot = dice.pick(range(1, count + (subject == "ladder")))
    lines = []
    for index in range(count):
        operands = conjunction(dice, name, subject, offers)
        settles = 90 if index == hot else 2
        if form in ("&&", "||"):
            # Each guard is an operand of its own, and is the cheapest to leave out.
            for operand in operands:
                odds = settles if operand is operands[-1] else 2
                text, odds = (operand, 100 - odds) if form == "&&" else (f"!({operand})", odds)
                lines.append(f"    {text} {form} // holds {odds}%")
            continue
        test = " && ".join(operands)
        mark = f"// holds {'99% ' * (len(operands) - 1)}{settles}%"
        if form == "choice":
            lines.append(f"    {test} ? {index + 1} : {mark}")
            continue
        arm = dice.pick(["see($);", "{ see($); }", "{ state = $; x = 1; }", "if (y) see($);"])
        arm = "{ see($); continue; }" if form == "row" and not dice.odd() else arm
        keyword = "else if" if form == "else" and index else "if"
        arm = f"{{ {arm} }}" if arm.startswith("if") and index + 1 < count else arm
        lines += [f"    {keyword} ({test}) {mark}", f"      {arm.replace('$', str(index))}"]
    if form == "choice":
        lines = ["    see(", *lines, "    0);"]
    elif form in ("&&", "||"):
        lines[-1] = lines[-1].replace(f" {form} //", ") see(1); //")
        lines = ["    if (", *lines]
    elif form == "else" and not lines[-1].lstrip().startswith("if") and dice.chance(0.5):
        lines.append("    else see(-1);")
    return framed(name, is_cxx, [Piece("chain", tuple(lines))])


def rare_arms(dice: Dice, name: str, is_cxx: bool) -> Case:
    offers = {"cxx" if is_cxx else "c"}
    test = dice.pick(["x == 7", "y", "p", "d", "x == 1 || y > 2", "state++, x > 2", "!count"])
    work = "see(x / 3.0 + y * 2 - count); see((x ^ y) & (count + 5) & 77); see(y * 1.5 - count);"
    opening = Piece("if", (f"    if ({test}) {{ // holds 0.5%", "      // frontend", work))
    pieces = choose_pieces("arms", dice, name, offers, {"name": name})
    closing = Piece("arm", (dice.pick(["", "break;", "continue;"]), "    }", "    see(x);"))
    case = framed(name, is_cxx, pieces)
    return Case(
        name,
        Piece("setup", case.setup.lines + opening.lines),
        case.pieces,
        Piece("end", closing.lines + case.ending.lines),
    )
