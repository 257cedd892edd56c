"""Says what the LLVM IR on stdin expects of step(): the likelier call, its odds, the target."""

import re
import sys

for module in sys.stdin.read().split("; ModuleID")[1:]:
    body = re.findall(r"(?s)define [^\n]*@step\(.*?\n}", module)[0]
    calls = {}
    for callee in ("left", "right"):
        weights = re.findall(rf"call void @{callee}\(\).*!prof (!\d+)", body)[0]
        calls[callee] = int(re.findall(rf'{weights} = !{{!"branch_weights", i32 (\d+)', module)[0])
    likelier = max(calls, key=lambda callee: calls[callee])
    promoted = re.findall(r"icmp eq ptr %\w+, @\w*(north|south)", body)[0]
    print(likelier, 10 * round(10 * calls[likelier] / sum(calls.values())), promoted)
