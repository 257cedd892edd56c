"""Every host shows the same findings of the recording in the working directory, and the same edits.

The arguments are the folder of the libraries and the program's source files.
"""

import json
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

LIBRARIES, SOURCES = Path(sys.argv[1]), sys.argv[2:]
ROOT = Path.cwd()
TIDY = ["clang-tidy", f"--load={LIBRARIES}/libTmaTidy.so", "--config={}"]
PLUGIN = ["clang", f"-fplugin={LIBRARIES}/libTmaPlugin.so", "-fsyntax-only"]
FLAGS = ["-O2", "-DNDEBUG"]
Texts = dict[Path, bytes]


class Seen(NamedTuple):
    rule: str
    file: Path
    line: int
    column: int
    headline: str


def run(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, check=True)
    return (done.stdout or done.stderr).decode(errors="replace")


def report(form: str) -> str:
    return run("tma-advise", "report", "--format", form)


def in_diagnostics(text: str) -> list[Seen]:
    pattern = r"^(.+?):(\d+):(\d+): warning: (.*) \[(?:tma-)?([a-z-]+)\]$"
    return [
        Seen(rule, ROOT / file, int(line), int(column), headline)
        for file, line, column, headline, rule in re.findall(pattern, text, re.MULTILINE)
    ]


def in_yaml(text: str) -> list[Seen]:
    pattern = r"Name: +tma-(.+)\n.*\n +Message: +(.+)\n +FilePath: +(.+)\n +FileOffset: +(\d+)"
    found = []
    for rule, headline, file, offset in re.findall(pattern, text):
        lines = Path(json.loads(file)).read_bytes()[: int(offset)].split(b"\n")
        place = Path(json.loads(file)), len(lines), len(lines[-1]) + 1
        found.append(Seen(rule, *place, json.loads(headline)))
    return found


def in_editor() -> Iterable[Seen]:
    client = Path(__file__).parents[2] / "tools/lsp_client.py"
    for shown in json.loads(run(sys.executable, "-B", client, *texts()))["diagnostics"]:
        file, start = ROOT / shown["file"], shown["range"]["start"]
        line = file.read_bytes().split(b"\n")[start["line"]].decode()
        before = line.encode("utf-16-le")[: 2 * start["character"]].decode("utf-16-le")
        column = len(before.encode()) + 1
        yield Seen(shown["code"], file, start["line"] + 1, column, shown["message"])


def in_page(page: str) -> list[tuple[str, Path, int]]:
    data = json.loads(re.findall('<script id="data"[^>]*>(.*)</script>', page)[0])
    return [(each["rule"], ROOT / each["file"], each["line"]) for each in data["findings"]]


class Sarif:
    def __init__(self) -> None:
        self.run = json.loads(report("sarif"))["runs"][0]
        assert self.run["columnKind"] == "unicodeCodePoints"

    def path(self, location: Any) -> Path:
        artifact = location["artifactLocation"]
        uri = self.run["originalUriBaseIds"][artifact["uriBaseId"]]["uri"] + artifact["uri"]
        assert re.fullmatch(r"file:///[\w%/.~-]+", uri, re.ASCII), uri
        return Path(unquote(uri.removeprefix("file://")))

    @staticmethod
    def offset(text: bytes, line: int, column: int) -> int:
        mark = 3 if text.startswith(b"\xef\xbb\xbf") else 0
        *above, own = text[mark:].split(b"\n")[:line]
        before = own.decode()[: column - 1].encode()
        return mark + sum(len(each) + 1 for each in above) + len(before)

    def findings(self) -> Iterable[Seen]:
        for result in self.run["results"]:
            rule = self.run["tool"]["driver"]["rules"][result["ruleIndex"]]
            assert rule["help"]["text"] and len(rule["fullDescription"]["text"]) <= 1024
            location = result["locations"][0]["physicalLocation"]
            file, region = self.path(location), location["region"]
            text, line = file.read_bytes(), region["startLine"]
            start = self.offset(text, line, region["startColumn"])
            headline = result["message"]["text"].split("\n")[0].format()
            yield Seen(rule["id"], file, line, start - text.rfind(b"\n", 0, start), headline)

    def edits(self, result: Any) -> Iterable[tuple[Path, int, int, bytes]]:
        for change in result["fixes"][0]["artifactChanges"] if "fixes" in result else []:
            file = self.path(change)
            for each in change["replacements"]:
                region, new = each["deletedRegion"], each["insertedContent"]
                text = file.read_bytes()
                start = self.offset(text, region["startLine"], region["startColumn"])
                end = self.offset(text, region["endLine"], region["endColumn"])
                characters = text.decode("utf-8-sig")[region["charOffset"]:][: region["charLength"]]
                assert characters.encode() == text[start:end]
                yield file, start, end - start, new["text"].encode()


def texts() -> Texts:
    return {file: file.read_bytes() for file in ROOT.rglob("*.[ch]")}


def edited(edits: Iterable[tuple[Path, int, int, bytes]]) -> Texts:
    result = texts()
    for file, offset, length, text in sorted(edits, key=lambda edit: edit[1:3])[::-1]:
        result[file] = result[file][:offset] + text + result[file][offset + length:]
    return result


def edits_in(finding: Any) -> list[tuple[Path, int, int, bytes]]:
    edits = finding.get("fix", []) if finding["safety"] != "assumed" else []
    return [(Path(e["file"]), e["offset"], e["length"], e["text"].encode()) for e in edits]


def after(*command: str | Path) -> Texts:
    """The sources as a command leaves them. They are then put back."""
    before = texts()
    run(*command)
    result = texts()
    for file, text in before.items():
        file.write_bytes(text)
    return result


def applying(yaml: str) -> Texts:
    shutil.rmtree("fixes", ignore_errors=True)
    Path("fixes").mkdir()
    Path("fixes/all.yaml").write_text(yaml)
    return after("clang-apply-replacements", "fixes")


def main() -> None:
    findings, sarif, yaml = json.loads(report("json"))["findings"], Sarif(), report("yaml")
    expected = in_diagnostics(report("text"))
    assert [(f["rule"], Path(f["file"]), f["line"], f["column"]) for f in findings] == [
        seen[:4] for seen in expected
    ]
    assert in_page(report("html")) == [seen[:3] for seen in expected]
    tidied = run(*TIDY, "--checks=-*,tma-*", *SOURCES, "--", *FLAGS)
    hosts = {
        "sarif": sarif.findings(),
        "yaml": in_yaml(yaml),
        "lsp": in_editor(),
        "tidy": in_diagnostics(tidied),
        # A compiler warns of a header in each file that includes it.
        "plugin": set(in_diagnostics(run(*PLUGIN, *FLAGS, *SOURCES))),
    }
    for name, seen in hosts.items():
        assert (shown := sorted(seen)) == sorted(expected), f"{name}: {shown}, not {expected}"

    for finding, result in zip(findings, sarif.run["results"], strict=True):
        assert edited(sarif.edits(result)) == edited(edits_in(finding)), "sarif's fix differs"
    Path("all.patch").write_text(report("patch"), newline="")
    assert applying(yaml) == after("git", "apply", "all.patch") != texts(), "yaml's fixes differ"

    # The other rule's fix spans files, so it is no fix-it.
    some = [*TIDY, "--checks=-*,tma-loop-interchange,tma-aos-to-soa"]
    fixed = edited(e for f in findings if f["rule"] == "loop-interchange" for e in edits_in(f))
    assert after(*some, "--fix", "--export-fixes=tidy.yaml", *SOURCES, "--", *FLAGS) == fixed
    assert applying(Path("tidy.yaml").read_text()) == fixed, "tidy's exported fixes differ"
    for finding in findings:
        print(Path(finding["file"]).name, finding["rule"], finding["safety"])


if __name__ == "__main__":
    main()
