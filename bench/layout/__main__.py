"""Tries every layout edit that is called safe in real projects against their own tests.

Run it from the top of the checkout, after `scripts/build layout-census`:  python3 -m bench.layout
"""

import argparse
import json
import re
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path
from typing import Any

from bench.debian import ROOT, unpack_source

RULES = "field-reorder,aos-to-soa,struct-split,array-merge,transpose-layout"

Outcome = dict[str, Any]


@dataclass(frozen=True)
class Project:
    configure: str
    program: str
    # It prints nothing that depends on the time, and fails or prints otherwise if a test fails.
    check: str


PROJECTS = {
    "byacc": Project("./configure CFLAGS='-g3 -O0'", "yacc", "make check 2>&1 | grep '^\\.\\.\\.'"),
    "mawk": Project("./configure CFLAGS='-g3 -O0'", "mawk", "make -s check"),
    "muparser": Project(
        "cmake . -DCMAKE_CXX_FLAGS=-g -DBUILD_SHARED_LIBS=OFF -DENABLE_SAMPLES=OFF",
        "t_ParserTest",
        "./t_ParserTest",
    ),
}


def shell(command: str, tree: Path) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(command, shell=True, cwd=tree, capture_output=True)


def remove_objects(tree: Path) -> None:
    """The makefiles need not know every header."""
    for stale in tree.rglob("*.o"):
        stale.unlink()


def build_and_check(project: Project, tree: Path) -> bytes | None:
    """What the tests print; None if the build or a test fails."""
    if shell("make", tree).returncode:
        return None
    tested = shell(project.check, tree)
    return None if tested.returncode else tested.stdout


def overlap(one: Outcome, other: Outcome) -> bool:
    """Only reorderings of different types are independent of each other."""
    if one["rule"] != "any-order" or other["rule"] != "any-order":
        return True
    return any(
        a[0] == b[0] and a[1] <= b[1] + b[2] and b[1] <= a[1] + a[2]
        for a in one["edits"]
        for b in other["edits"]
    )


def in_batches(fixes: list[Outcome]) -> list[list[Outcome]]:
    batches: list[list[Outcome]] = []
    for fix in fixes:
        free = [batch for batch in batches if not any(overlap(fix, old) for old in batch)]
        if free:
            free[0].append(fix)
        else:
            batches.append([fix])
    return batches


def passes(batch: list[Outcome], project: Project, tree: Path, expected: bytes) -> bool:
    edits = [edit for fix in batch for edit in fix["edits"]]
    originals = {Path(edit[0]): Path(edit[0]).read_bytes() for edit in edits}
    try:
        for name, offset, length, text in reversed(sorted(edits, key=itemgetter(1, 2))):
            old = Path(name).read_bytes()
            Path(name).write_bytes(old[:offset] + bytes.fromhex(text) + old[offset + length:])
        remove_objects(tree)
        return build_and_check(project, tree) == expected
    finally:
        for path, original in originals.items():
            path.write_bytes(original)


def summarise(outcomes: list[Outcome]) -> None:
    for rule in sorted({outcome["rule"] for outcome in outcomes}):
        own = [outcome for outcome in outcomes if outcome["rule"] == rule]
        edited = [outcome for outcome in own if "edits" in outcome]
        assumed = sum(bool(outcome["assumes"]) for outcome in edited)
        print(f"  {rule}: {len(edited) - assumed} proven, {assumed} assumed, of {len(own)}")
        blockers = Counter(re.sub("'[^']*'", "X", each.get("blocker", "")) for each in own)
        del blockers[""]
        for blocker, count in blockers.most_common(5):
            print(f"    {count:3}  {blocker}")


def count_wrong_edits(name: str, options: argparse.Namespace) -> int:
    scratch = options.scratch
    project, tree = PROJECTS[name], unpack_source(name, scratch).resolve()
    if not (tree / project.program).exists():
        shell(project.configure + " && make", tree).check_returncode()
    census = [ROOT / "build/bin/layout-census", tree / project.program, options.rules]
    lines = subprocess.check_output(census, cwd=tree)
    (scratch / f"{name}.jsonl").write_bytes(lines)
    outcomes = [json.loads(line) for line in lines.splitlines()]
    print(name)
    summarise(outcomes)
    if options.only_count:
        return 0

    expected = build_and_check(project, tree)
    if expected is None:
        raise SystemExit(f"{name} fails its tests without any edit")
    fixes = [outcome for outcome in outcomes if "edits" in outcome]
    wrong = [batch for batch in in_batches(fixes) if not passes(batch, project, tree, expected)]
    for batch in wrong:
        print("  FAILED:", ", ".join(f"{fix['rule']} of {fix['type']}" for fix in batch))
    print(f"  {len(fixes) - sum(map(len, wrong))} of {len(fixes)} edits pass the project's tests")
    remove_objects(tree)
    (tree / project.program).unlink(missing_ok=True)
    return len(wrong)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="*", default=list(PROJECTS), metavar="PROJECT")
    parser.add_argument("--scratch", type=Path, default=ROOT / "build/bench/layout")
    parser.add_argument("--rules", default=RULES, help="besides any order of every record")
    parser.add_argument("--only-count", action="store_true", help="do not try the edits")
    options = parser.parse_args()
    wrong = [count_wrong_edits(name, options) for name in options.projects]
    return 1 if any(wrong) else 0


sys.exit(main())
