"""check.py COMPILER SCRATCH [EXAMPLE...]: the advice on the examples is right, and only there."""

import json
import sys
from pathlib import Path

from bench.interchange.examples import SOURCES, Example, Failure

# Silence proves nothing if the run was too short to judge.
ENOUGH_SECONDS = 0.2


def expect_no_interchange(example: Example, program: Path) -> None:
    for multiple in (1, 4, 16, 64):
        report = example.advise(program, str(multiple)).report
        if report["run"]["user_seconds"] >= ENOUGH_SECONDS:
            break
    # A busy machine makes the program wait, which does not stop the advice.
    doubts = [warning for warning in report.get("warnings", []) if "waited" not in warning]
    was_judged = report["evidence"] != "timer" and not doubts
    if not was_judged or any(found["rule"] == "loop-interchange" for found in report["findings"]):
        raise Failure(f"{program.name} has a finding or warning:\n{json.dumps(report, indent=2)}")


def check(example: Example) -> None:
    expect_no_interchange(example, example.build("small", "-DSMALL"))
    advice = example.advise(example.build("original"))
    example.safe_finding(advice)
    expect_no_interchange(example, example.build_fixed(advice))


def main(compiler: str, scratch: str, *names: str) -> None:
    for name in names or SOURCES:
        try:
            check(Example(name, compiler, ["tma-advise"], Path(scratch).resolve()))
            print(f"passed: {name}", flush=True)
        except Failure as failure:
            print(f"FAILED: {name}: {failure}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
