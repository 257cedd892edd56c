"""Prints Python expressions about the JSON report on stdin, whose keys are their variables."""

import json
import sys

report = json.load(sys.stdin)
for expression in sys.argv[1:]:
    print(eval(expression, {"json": json, "report": report, **report}))
