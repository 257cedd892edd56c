"""Makes wrong edits. It takes the name of one, and then the arguments of made-up-advice."""

import re
import sys
from pathlib import Path

HEADER = r"for \(\w+ \w+ = 0; \w+ < \w+; [\w+]+\)"
EDITS = {
    "swap": (rf"({HEADER})([\s{{]+)({HEADER})", r"\3\2\1"),
    "overrun": (r"(= 0; \w+) <", r"\1 <="),
    "warn": (r"(_run\(void\)[^{]*{)", r"\1 if (size_of(0));"),
    "garble": (r"for \(", "for (missing, "),
}

pattern, replacement = EDITS[sys.argv[1]]
text = Path(sys.argv[2]).read_text()
Path(sys.argv[sys.argv.index("-o") + 1]).write_text(re.sub(pattern, replacement, text))
