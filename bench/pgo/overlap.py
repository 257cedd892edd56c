"""How alike two profiles of one binary are, by the blocks that BOLT finds in it."""

import re
from collections import Counter
from pathlib import Path

FIELD = re.compile(r"- name: +(?P<name>\S+)|^    exec: +(?P<calls>\d+)")
EDGE = re.compile(r"\{ bid: (\d+), cnt: (\d+)")


def block_counts(listing: Path) -> Counter[tuple[str, int]]:
    """From BOLT's YAML: each function's calls, and the edges into each of its blocks."""
    counts: Counter[tuple[str, int]] = Counter()
    function = ""
    for line in listing.read_text().splitlines():
        if field := FIELD.search(line):
            function = field["name"] or function
            counts[function, 0] += int(field["calls"] or 0)
        for block, count in EDGE.findall(line):
            counts[function, int(block)] += int(count)
    return counts


def overlap(sampled: Path, instrumented: Path) -> tuple[float, float]:
    """The sum, over all blocks, of the smaller of the block's two shares.

    BOLT does not instrument a function with a jump that it cannot follow, such as an interpreter's
    loop. Those are left out, and the second figure is the share of our counts that remains.
    """
    everything, theirs = block_counts(sampled), block_counts(instrumented)
    counted = {function for (function, block), count in theirs.items() if block and count}
    counted |= {function for function, _ in theirs} - {f for f, block in everything if block}
    ours = Counter({key: count for key, count in everything.items() if key[0] in counted})
    our_total, their_total = ours.total(), theirs.total()
    alike = sum(min(count / our_total, theirs[key] / their_total) for key, count in ours.items())
    return alike, our_total / everything.total()
