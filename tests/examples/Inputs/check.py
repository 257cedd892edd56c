"""The advice on a rule's examples is right, and is given only where the bottleneck is."""

import argparse
import json
from pathlib import Path

from bench.examples.catalog import select
from bench.examples.trial import COMPILERS, Failure, Trial

# Silence proves nothing if the run was too short to judge.
ENOUGH_SECONDS = 0.2
# Once the hot loop is cured, a loop that sets up its data may be worth a finding of its own.
SET_UP_SHARE = 0.2


def expect_silence(trial: Trial, program: Path, least_share: float = 0) -> None:
    rule, scales = trial.example.rule, trial.example.mentions("rounds_to_run")
    for arguments in [[str(multiple)] for multiple in (1, 4, 16, 64)] if scales else [[]]:
        report = trial.advise("--rules", rule, program, *arguments).report
        if report["run"]["user_seconds"] >= ENOUGH_SECONDS:
            break
    # A busy machine makes the program wait, which does not stop the advice.
    doubts = [warning for warning in report.get("warnings", []) if "waited" not in warning]
    was_judged = report["evidence"] != "timer" and not doubts
    findings = [finding for finding in report["findings"] if finding["share"] >= least_share]
    if findings or (scales and not was_judged):
        raise Failure(f"{program} has a finding or warning:\n{json.dumps(report, indent=2)}")


def check(trial: Trial) -> None:
    if trial.example.mentions("SMALL"):
        expect_silence(trial, trial.build("small", "-DSMALL"))
    advice = trial.advise("--rules", trial.example.rule, trial.build("original"))
    trial.expected_finding(advice)
    if not trial.example.is_advice:
        trial.apply_first_fixes()
        expect_silence(trial, trial.build_edited("fixed", advice), SET_UP_SHARE)
    if patch := trial.example.manual_edit:
        trial.apply_manual_edit(patch)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("rule")
    parser.add_argument("names", nargs="*", help="default: all of the rule's examples")
    parser.add_argument("--compilers", nargs="+", choices=COMPILERS, help="default: by turns")
    arguments = parser.parse_args()
    failures = []
    named = select(arguments.names)
    examples = [example for example in select([arguments.rule]) if example in named]
    for index, example in enumerate(examples):
        for compiler in arguments.compilers or [list(COMPILERS)[index % len(COMPILERS)]]:
            directory = arguments.scratch.resolve() / f"{example.name}-{compiler}"
            try:
                check(Trial(example, compiler, Path("tma-advise"), directory))
                print(f"passed: {directory.name}", flush=True)
            except Failure as failure:
                failures.append(f"FAILED: {directory.name}: {failure}")
    if failures:
        raise SystemExit("\n".join(failures))


if __name__ == "__main__":
    main()
