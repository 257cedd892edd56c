"""Measures how soon `tma-advise lsp` answers, in a C++ program whose every unit is hot.

    python3 -m bench.editor FOLDER [--units 16] [--std c++20] [--rounds 5]

The program is written, built and recorded in FOLDER, where it is kept for the next time. The time
for a file's diagnostics includes starting the server, but stage1.cpp is opened after stage0.cpp,
while the whole program is being analysed.
"""

import argparse
import statistics
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from bench.debian import ROOT
from tests.tools.lsp_client import Editor

ADVISOR = ROOT / "build/bin/tma-advise"
HEADERS = "algorithm iostream map memory string unordered_map vector".split()

MODEL = """
struct Body {
  double mass = 1;
  char name[112] = {};
  double charge = 2;
};
constexpr std::size_t Side = 2048;
using Grid = std::vector<float>;

template <typename T> void fade(std::vector<T> &grid) {
  for (std::size_t c = 0; c < Side; ++c)
    for (std::size_t r = 0; r < Side; ++r)
      grid[r * Side + c] /= 2;
}
"""
STAGE = """#include "model.h"

void stage{0}(Grid &grid, std::map<std::string, float> &log) {{
  for (int pass = 0; pass < 3; ++pass) {{
    for (std::size_t c = 0; c < Side; ++c)
      for (std::size_t r = 0; r < Side; ++r)
        grid[r * Side + c] += static_cast<float>(c + {0});
    log["pass " + std::to_string(pass)] = grid[{0}];
  }}
  fade(grid);
}}
"""
WEIGH = """#include "model.h"

double weigh(const std::vector<Body> &bodies) {
  double total = 0;
  for (const Body &body : bodies)
    total += body.mass;
  return total;
}
"""
MAIN = """#include "model.h"

double weigh(const std::vector<Body> &bodies);
{declarations}
int main() {{
  Grid grid(Side * Side);
  std::map<std::string, float> log;
{calls}
  std::vector<Body> bodies(1000000);
  double total = 0;
  for (int pass = 0; pass < {passes}; ++pass)
    total += weigh(bodies);
  std::cout << total << ' ' << log.begin()->second << '\\n';
}}
"""


def prepare(folder: Path, units: int, standard: str) -> None:
    (folder / ".git").mkdir(parents=True, exist_ok=True)
    includes = "".join(f"#include <{name}>\n" for name in HEADERS)
    (folder / "model.h").write_text("#pragma once\n" + includes + MODEL)
    (folder / "weigh.cpp").write_text(WEIGH)
    for n in range(units):
        (folder / f"stage{n}.cpp").write_text(STAGE.format(n))
    signature = "void stage{}(Grid &, std::map<std::string, float> &);\n"
    main_file = MAIN.format(
        declarations="".join(signature.format(n) for n in range(units)),
        calls="".join(f"  stage{n}(grid, log);\n" for n in range(units)),
        passes=4 * units,
    )
    (folder / "main.cpp").write_text(main_file)
    sources = sorted(folder.glob("*.cpp"))
    compiler: list[str | Path] = ["g++", f"-std={standard}", "-O2", "-g", "-o", "app", *sources]
    subprocess.run(compiler, cwd=folder, check=True)
    subprocess.run([ADVISOR, "record", "./app"], cwd=folder, check=True, capture_output=True)


def sessions(folder: Path) -> Iterator[tuple[str, float]]:
    start = time.perf_counter()

    def lap(what: str, result: object) -> tuple[str, float]:
        nonlocal start
        assert result, f"no {what}"
        seconds, start = time.perf_counter() - start, time.perf_counter()
        return what, seconds

    for names in (["stage0.cpp", "stage1.cpp"], ["model.h"], ["weigh.cpp"]):
        editor = Editor(program=ADVISOR).initialize()
        for name in names:
            editor.open(folder / name)
            yield lap(f"diagnostics of {name}", editor.diagnostics(folder / name))
        editor.close()
        start = time.perf_counter()

    # A fix that spans units takes as long as `report`, so these are for one that does not.
    editor = Editor(["--rules", "loop-interchange"], ADVISOR).initialize()
    path = folder / "stage0.cpp"
    editor.open(path)
    yield lap("a quick fix, from the start", editor.fixes(path))
    editor.replace(path, "void", "int typed;\nvoid")
    yield lap("diagnostics after a change", editor.diagnostics(path))
    yield lap("a quick fix after a change", editor.fixes(path))
    editor.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--units", type=int, default=16)
    parser.add_argument("--std", default="c++20")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    folder: Path = options.folder.resolve() / f"{options.units}-{options.std}"
    if not (folder / ".tma").exists():
        prepare(folder, options.units, options.std)

    times = defaultdict(list)
    for _ in range(options.rounds):
        for what, seconds in sessions(folder):
            times[what].append(seconds)
    print("| Waiting for | Median | Slowest |\n|---|---|---|")
    for what, each in times.items():
        print(f"| {what} | {statistics.median(each):.3f} s | {max(each):.3f} s |")


if __name__ == "__main__":
    main()
