"""Writes a synthetic perf.data for a real binary, from the kernel's record layouts.

No CPU took these samples. They are spread over the machine code of the given source lines, as a
PMU would report them, so that the hardware path can be tested on a machine that has none:

    synthetic_perf.py app -o perf.data --form pebs --at app.c:11
    synthetic_perf.py app -o perf.data --form ibs --at app.c:11=900 --at app.c:30=100 --hit app.c:9
    synthetic_perf.py app -o perf.data --form paths --at app.c:11

The form `paths` single-steps the program from the first time that it reaches the line, and so has
true branch records. It marks none of them as mispredicted.
"""

import argparse
import ctypes
import itertools
import os
import re
import signal
import struct
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

PID = 4242
BASE = 0x5555_0000_0000
HEAP = 0x7F00_0000_0000
PERIOD = 10_000
LATENCY = 300
INTEL = "GenuineIntel,6,143,8"
AMD = "AuthenticAMD,25,17,1"

# perf_event_attr.sample_type
IP, TID, TIME, ADDR, SAMPLE_PERIOD = 1, 2, 4, 8, 1 << 8
RAW, BRANCHES, DATA_SRC, WEIGHT_STRUCT = 1 << 10, 1 << 11, 1 << 15, 1 << 24
# perf_event_header.misc
USER, EXEC, EXACT_IP = 2, 1 << 13, 1 << 14
# perf_mem_data_src
LOAD, NO_LEVEL = 2, 1 << 5
L1_HIT = LOAD | (0x02 | 0x08) << 5 | 1 << 33
RAM_HIT = LOAD | (0x02 | 0x80) << 5 | 13 << 33


@dataclass(frozen=True)
class Form:
    name: str
    type: int
    config: int
    fields: int
    cpu: str = INTEL
    precise: int = 2
    of_branches: bool = False
    by_frequency: bool = False
    period: int = PERIOD


FORMS = {
    "pebs": Form("mem_load_retired.l3_miss:pp", 4, 0x20D1, ADDR | DATA_SRC),
    "latency": Form("cpu/mem-loads,ldlat=30/P", 4, 0x1CD, ADDR | DATA_SRC | WEIGHT_STRUCT),
    "ibs": Form("ibs_op//", 11, 0, RAW, AMD, 0),
    "ibs-zen3": Form("ibs_op//", 11, 0, RAW, "AuthenticAMD,25,1,1", 0),
    "ibs-mem": Form("ibs_op//", 11, 0, ADDR | DATA_SRC | WEIGHT_STRUCT, AMD, 0),
    "spe": Form("arm_spe_0//", 12, 0, 0, "0x00000000410fd490", 0),
    "skid": Form("cache-misses", 0, 3, 0, precise=0, by_frequency=True),
    "rare": Form("cache-misses", 0, 3, 0, precise=0, by_frequency=True, period=1),
    "branch": Form("br_misp_retired.all_branches:pp", 4, 0xC5, 0, of_branches=True),
    "ibs-branch": Form("ibs_op//", 11, 0, RAW, AMD, 0, of_branches=True),
    "lbr": Form("cycles", 0, 0, BRANCHES, precise=0, of_branches=True),
    "paths": Form("cpu-cycles", 0, 0, BRANCHES, precise=0, of_branches=True),
}


@dataclass(frozen=True)
class Instruction:
    address: int
    next: int
    text: str

    def reads_memory(self) -> bool:
        mnemonic, _, operands = self.text.partition(" ")
        is_store = "mov" in mnemonic and operands.split("#")[0].strip().endswith(")")
        elsewhere = re.search(r"%r(sp|ip)\)", operands) or re.search("^lea|nop", self.text)
        return "(" in operands and not is_store and not elsewhere

    def target(self) -> int | None:
        """Of a conditional branch."""
        found = re.match(r"j(?!mp)\w+\s+([0-9a-f]+) ", self.text)
        return int(found[1], 16) if found else None


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def instructions_of(binary: Path) -> list[Instruction]:
    listing = output("objdump", "-d", "--no-show-raw-insn", binary)
    rows = [(int(a, 16), text) for a, text in re.findall(r"(?m)^ *([0-9a-f]+):\t(.*)$", listing)]
    return [Instruction(a, after, text) for (a, text), (after, _) in itertools.pairwise(rows)]


def instructions_at(binary: Path, place: str) -> list[Instruction]:
    """Those of FILE:LINE, with what was inlined there."""
    code = instructions_of(binary)
    stacks = subprocess.run(
        ["llvm-symbolizer-22", "--functions=none", "-e", binary],
        input="".join(f"{i.address:#x}\n" for i in code),
        check=True,
        capture_output=True,
        text=True,
    ).stdout.split("\n\n")
    return [i for i, stack in zip(code, stacks) if f"/{place}:" in "/" + stack]


def steps_from(binary: Path, starts: list[int]) -> Iterator[int]:
    """Runs the program up to one of these addresses, and then yields those that it executes."""
    trace_me, peek_user, poke_user, go_on, step = 0, 3, 6, 7, 9
    rip = 16 * 8
    ptrace = ctypes.CDLL(None).ptrace
    ptrace.argtypes, ptrace.restype = [ctypes.c_long] * 4, ctypes.c_long
    child = subprocess.Popen(
        [binary], stdout=subprocess.DEVNULL, preexec_fn=lambda: ptrace(trace_me, 0, 0, 0)
    )

    def stops_after(request: int) -> bool:
        ptrace(request, child.pid, 0, 0)
        return os.WIFSTOPPED(os.waitpid(child.pid, 0)[1])

    try:
        os.waitpid(child.pid, 0)
        first_mapping = Path(f"/proc/{child.pid}/maps").read_text().partition("-")[0]
        base = int(first_mapping, 16) if is_relocated(binary) else 0
        with open(f"/proc/{child.pid}/mem", "r+b", buffering=0) as memory:
            saved = {base + at: os.pread(memory.fileno(), 1, base + at) for at in starts}
            for address in saved:
                os.pwrite(memory.fileno(), b"\xcc", address)
            if not stops_after(go_on):
                raise SystemExit(f"{binary} never reaches that line")
            for address, byte in saved.items():
                os.pwrite(memory.fileno(), byte, address)
        ptrace(poke_user, child.pid, rip, ptrace(peek_user, child.pid, rip, 0) - 1)
        while stops_after(step):
            yield ptrace(peek_user, child.pid, rip, 0) - base
    finally:
        child.send_signal(signal.SIGKILL)
        child.wait()


def path_samples(binary: Path, request: str, base: int) -> Iterator[bytes]:
    """Each has the sixteen taken branches up to it. Those within libraries are left out."""
    place, _, count = request.partition("=")
    following = {i.address: i.next for i in instructions_of(binary)}
    steps = steps_from(binary, [i.address for i in instructions_at(binary, place)])
    taken = (
        (base + source, base + target)
        for source, target in itertools.pairwise(steps)
        if following.get(source) != target and (source in following or target in following)
    )
    for serial in range(int(count or 200)):
        branches = list(itertools.islice(taken, 16))[::-1]
        body = struct.pack("<QIIQQQ", branches[0][1], PID, PID, 1000 + serial * 10**6, PERIOD, 16)
        yield record(9, USER, body + b"".join(struct.pack("<3Q", *b, 2) for b in branches))


def is_relocated(binary: Path) -> bool:
    return "DYN (" in output("readelf", "-h", binary)


def text(value: str) -> bytes:
    return value.encode() + bytes(8 - len(value.encode()) % 8)


def counted(value: str) -> bytes:
    return struct.pack("<I", len(text(value))) + text(value)


def record(kind: int, misc: int, body: bytes) -> bytes:
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def attributes(form: Form) -> bytes:
    mmap, comm, sample_id_all, mmap2 = 1 << 8, 1 << 9, 1 << 18, 1 << 23
    flags = mmap | comm | sample_id_all | mmap2 | form.by_frequency << 10 | form.precise << 15
    fields = IP | TID | TIME | SAMPLE_PERIOD | form.fields
    any_user_branch = 9 if form.fields & BRANCHES else 0
    start = struct.pack("<IIQQQQQ", form.type, 128, form.config, PERIOD, fields, 0, flags)
    return (start.ljust(72, b"\0") + struct.pack("<Q", any_user_branch)).ljust(128, b"\0")


def start_of_process(binary: Path, base: int) -> Iterator[bytes]:
    task = struct.pack("<II", PID, PID)
    trailer = task + struct.pack("<Q", 1)
    yield record(3, USER | EXEC, task + text(binary.name[:15]) + trailer)
    segments = r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ R.E"
    for row in re.findall(segments, output("readelf", "-lW", binary)):
        offset, address, size = (int(number, 16) for number in row)
        where = struct.pack("<QQQ24xII", base + address, size, offset, 5, 2)
        yield record(10, USER, task + where + text(str(binary)) + trailer)


def ibs_registers(form: Form, ip: int, address: int, missed: bool) -> bytes:
    is_zen4 = form.cpu == AMD
    branch = fill = access = 0
    if form.of_branches:
        branch = 1 << 37 | missed << 36
    else:
        # A hit is one in L3, whose number differs between the generations.
        fill = 3 if missed else 1 if is_zen4 else 2
        access = 1 | 1 << 7 | 1 << 17 | 1 << 20 | LATENCY << 32
    raw = struct.pack("<I7Q", 0x3FF | is_zen4 << 11, 1 << 18, ip, branch, fill, access, address, 0)
    return struct.pack("<I", len(raw)) + raw


def sample(form: Form, at: Instruction, base: int, serial: int, missed: bool) -> bytes:
    is_exact = bool(form.precise) or form.cpu != INTEL
    ip = base + (at.address if is_exact else at.next)
    address = HEAP + serial * 8192 % (1 << 28)
    body = struct.pack("<QIIQ", ip, PID, PID, 1000 + serial * 1_000_000)
    if form.fields & ADDR:
        body += struct.pack("<Q", address)
    body += struct.pack("<Q", form.period)
    if form.fields & RAW:
        body += ibs_registers(form, ip, address, missed)
    if form.fields & BRANCHES:
        # Sixteen turns of the loop that the branch closes; the newest may be mispredicted.
        turn = struct.pack("<QQ", base + at.address, base + (at.target() or 0))
        verdicts = [1 if missed else 2] + [2] * 15
        body += struct.pack("<Q", 16) + b"".join(turn + struct.pack("<Q", v) for v in verdicts)
    if form.fields & WEIGHT_STRUCT:
        body += struct.pack("<IHH", LATENCY if missed else 40, 7, 0)
    if form.fields & DATA_SRC:
        level = RAM_HIT if missed else L1_HIT
        body += struct.pack("<Q", level if form.fields & WEIGHT_STRUCT else LOAD | NO_LEVEL)
    return record(9, USER | (EXACT_IP if is_exact else 0), body)


def spe_trace(picks: list[tuple[Instruction, bool]], base: int) -> Iterator[bytes]:
    """For each load: its address, the operation, its events, its latency, padding, the end."""
    trace = b"".join(
        struct.pack("<BQ", 0xB0, base + at.address | 1 << 63)
        + struct.pack("<BBBHBHxB", 0x49, 0, 0x52, 2 | missed << 9, 0x98, LATENCY, 1)
        for at, missed in picks
    )
    yield record(70, 0, struct.pack("<IIQQ", 4, 0, FORMS["spe"].type, 1))
    yield record(71, 0, struct.pack("<QQQIiII", len(trace), 0, 0, 0, -1, 0, 0)) + trace


def features(binary: Path, form: Form) -> dict[int, bytes]:
    found = {
        6: counted("x86_64"),
        8: counted("synthetic"),
        9: counted(form.cpu),
        11: struct.pack("<I", 3) + counted("perf") + counted("record") + counted(str(binary)),
        12: struct.pack("<II", 1, 128) + attributes(form) + bytes(4) + counted(form.name),
        16: struct.pack("<II", 2, 11) + counted("ibs_op") + b"\x0c\0\0\0" + counted("arm_spe_0"),
    }
    if note := re.search(r"Build ID: (\w+)", output("readelf", "-n", binary)):
        identity = bytes.fromhex(note[1])[:20].ljust(24, b"\0")
        found[2] = record(0, USER, struct.pack("<i", -1) + identity + text(str(binary)))
    return dict(sorted(found.items()))


def perf_file(form: Form, data: bytes, sections: dict[int, bytes]) -> bytes:
    events = attributes(form) + bytes(16)
    start = 104 + len(events)
    present = sum(1 << number for number in sections)
    layout = (104, len(events), 104, len(events), start, len(data), 0, 0, present, 0, 0, 0)
    offset = start + len(data) + 16 * len(sections)
    index = b""
    for contents in sections.values():
        index += struct.pack("<QQ", offset, len(contents))
        offset += len(contents)
    header = b"PERFILE2" + struct.pack("<12Q", *layout)
    return header + events + data + index + b"".join(sections.values())


def pick(binary: Path, form: Form, request: str) -> list[Instruction]:
    place, _, count = request.partition("=")
    code = instructions_at(binary, place)
    fitting = [i for i in code if (i.target() if form.of_branches else i.reads_memory())]
    if form.fields & BRANCHES:
        fitting = [i for i in fitting if (i.target() or 0) < i.address]
    if not fitting:
        raise SystemExit(f"{place} has no {'branch' if form.of_branches else 'load'}")
    return list(itertools.islice(itertools.cycle(fitting), int(count or 1000)))


def write(binary: Path, form: Form, misses: list[str], hits: list[str], to: Path) -> None:
    base = BASE if is_relocated(binary) else 0
    records = list(start_of_process(binary, base))
    if form is FORMS["paths"]:
        records += path_samples(binary, misses.pop(), base)
    picks = [
        (at, missed)
        for requests, missed in ((misses, True), (hits, False))
        for request in requests
        for at in pick(binary, form, request)
    ]
    if form is FORMS["spe"]:
        records += spe_trace(picks, base)
    else:
        records += [sample(form, at, base, n, missed) for n, (at, missed) in enumerate(picks)]
    to.write_bytes(perf_file(form, b"".join(records), features(binary, form)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("-o", dest="output", type=Path, default=Path("perf.data"))
    parser.add_argument("--form", choices=FORMS, default="pebs")
    place = "FILE:LINE[=SAMPLES]"
    parser.add_argument("--at", action="append", default=[], metavar=place, help="misses")
    parser.add_argument(
        "--hit", action="append", default=[], metavar=place, help="where the form can tell"
    )
    given = parser.parse_args()
    write(given.binary.resolve(), FORMS[given.form], given.at, given.hit, given.output)


if __name__ == "__main__":
    main()
