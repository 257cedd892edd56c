"""Times the writing and the opening of an HTML report with very many distinct stacks.

    /usr/bin/python3 -m bench.html [--stacks 100000] [--scratch FOLDER]

The program is generated, and so are its samples: random walks down its real calls, which reach
tma-advise as perf.data files. One recording keeps at most 100,000 nodes, so several are merged.
"""

import argparse
import random
import re
import statistics
import struct
import subprocess
from pathlib import Path

from bench.debian import ROOT, install
from bench.timing import wall_seconds
from tests.tools import synthetic_perf as perf

ADVISOR = ROOT / "build/bin/tma-advise"
LAYERS, WIDTH, CALLS = 20, 60, 3
STACKS_IN_A_FILE = 5000
ROUNDS = 5
CALL_CHAIN, USER_CONTEXT = 1 << 5, -512 % (1 << 64)
CLOCK = perf.Form("cpu-clock", 1, 0, CALL_CHAIN, precise=0)

Stack = tuple[int, ...]


def program() -> str:
    functions = ["volatile int sink;\n"]
    for layer in reversed(range(LAYERS)):
        for index in range(WIDTH):
            callees = random.sample(range(WIDTH), CALLS) if layer + 1 < LAYERS else []
            calls = "".join(f"  stage{layer + 1}_step{callee}(n);\n" for callee in callees)
            work = "  for (int i = 0; i < n; ++i)\n    sink += i;\n"
            functions.append(f"void stage{layer}_step{index}(int n) {{\n{calls}{work}}}\n")
    return "\n".join(functions + ["int main(int n, char **words) {\n  stage0_step0(n);\n}\n"])


def random_stacks(binary: Path, count: int) -> list[Stack]:
    """Innermost first, and all different."""
    code = perf.instructions_of(binary)
    indices = {instruction.address: index for index, instruction in enumerate(code)}

    def body(start: int) -> list[perf.Instruction]:
        end = next(i for i in range(indices[start], len(code)) if code[i].text.startswith("ret"))
        return code[indices[start]:end]

    symbols = re.findall(r"(\w+) T (main|stage\w+)", perf.output("nm", binary))
    bodies = {int(start, 16): body(int(start, 16)) for start, _ in symbols}
    calls = {start: [i for i in bodies[start] if i.text.startswith("call")] for start in bodies}
    main = next(int(start, 16) for start, name in symbols if name == "main")

    by_path: dict[Stack, Stack] = {}
    while len(by_path) < count:
        function, returns = main, []
        while calls[function] and random.random() > 0.04:
            (call,) = random.choices(calls[function], [6, 3, 1][: len(calls[function])])
            returns.append(call.next)
            function = int(call.text.split()[1], 16)
        by_path[tuple(returns)] = (random.choice(bodies[function]).address, *reversed(returns))
    return list(by_path.values())


def perf_data(binary: Path, stacks: list[Stack]) -> bytes:
    records = list(perf.start_of_process(binary, 0))
    for serial, stack in enumerate(stacks):
        head = (stack[0], perf.PID, perf.PID, 1000 + serial * 10**6, 10**6, len(stack) + 1)
        body = struct.pack(f"<QIIQQQQ{len(stack)}Q", *head, USER_CONTEXT, *stack)
        records.append(perf.record(9, perf.USER, body))
    return perf.perf_file(CLOCK, b"".join(records), perf.features(binary, CLOCK))


def make_profile(scratch: Path, count: int) -> Path:
    def run(*command: str | Path) -> None:
        subprocess.run(command, cwd=scratch, check=True, capture_output=True)

    (scratch / "parts").mkdir(parents=True, exist_ok=True)
    (scratch / "app.c").write_text(program())
    run("gcc", "-O1", "-g", "-fno-inline", "-no-pie", "app.c", "-o", "app")
    stacks = random_stacks(scratch / "app", count)
    for start in range(0, count, STACKS_IN_A_FILE):
        part = stacks[start:start + STACKS_IN_A_FILE]
        (scratch / "perf.data").write_bytes(perf_data(scratch / "app", part))
        run(ADVISOR, "import", "-o", f"parts/{start}", "perf.data")
    run(ADVISOR, "merge", "-o", "profile", "parts")
    return scratch / "profile"


def time_page(report: Path) -> None:
    install("chromium", "chromium-driver", "python3-selenium")
    from tests.tools.browser import browser

    def timed(action: str) -> float:
        script = f"""const [done] = arguments, start = performance.now(); {action};
            requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)))"""
        return float(page.driver.execute_async_script(script)) / 1e3

    actions = {
        "zooming": "document.querySelectorAll('.frame')[9].dispatchEvent(new Event('click'))",
        "searching": "const box = document.querySelector('.search'); box.value = 'step1';"
        "box.dispatchEvent(new Event('input'))",
        "turning it bottom up": "document.querySelector('.flame .choice :last-child').click()",
    }
    seconds: dict[str, list[float]] = {name: [] for name in ("opening", *actions)}
    for _ in range(ROUNDS):
        with browser() as page:
            page.open(report)
            assert page.texts(".frame"), "the flame graph is not there yet"
            seconds["opening"].append(page.evaluate("performance.now()") / 1e3)
            for name, action in actions.items():
                seconds[name].append(timed(action))
            own = page.evaluate("JSON.parse(document.scripts.data.textContent).flames[0].own")
    print(f"{sum(map(bool, own)):,} distinct stacks in {len(own):,} frames")
    for name, times in seconds.items():
        print(f"{name}: {statistics.median(times):.2f} s, at most {max(times):.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stacks", type=int, default=100_000)
    parser.add_argument("--scratch", type=Path, default=ROOT / "build/bench/html")
    given = parser.parse_args()
    scratch = given.scratch.resolve() / str(given.stacks)
    random.seed(1)
    profile = scratch / "profile"
    if not profile.exists():
        make_profile(scratch, given.stacks)
    for form in ("text", "html"):
        command = [str(ADVISOR), "report", "-i", "profile", "--format", form, "-o", f"app.{form}"]
        times = [wall_seconds(command, scratch) for _ in range(3)]
        size = (scratch / f"app.{form}").stat().st_size / 1e6
        print(f"writing {form}: {statistics.median(times):.2f} s, {size:.1f} MB")
    time_page(scratch / "app.html")


if __name__ == "__main__":
    main()
