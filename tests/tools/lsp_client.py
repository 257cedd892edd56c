"""Plays an editor to `tma-advise lsp`. As a program, it prints the diagnostics of some files.

    lsp_client.py FILE... [-- OPTIONS OF THE SERVER]

They are printed as {"diagnostics": [...]}, each with its "file", once their fixes are checked.
"""

import itertools
import json
import os
import queue
import re
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse

# Only a server that hangs takes this long.
PATIENCE_SECONDS = 300
CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
EVERYWHERE = {"start": {"line": 0, "character": 0}, "end": {"line": 10**6, "character": 0}}


def path_of(uri: str) -> Path:
    return Path(unquote(urlparse(uri).path))


def lines_of(text: str) -> list[str]:
    return re.split(r"(?<=\n)|(?<=\r)(?!\n)", text)


class Editor:
    def __init__(self, options: Sequence[str] = (), program: str | Path = "tma-advise") -> None:
        self.server = subprocess.Popen(
            [program, "lsp", *options], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.encoding = "utf-16"
        self.texts: dict[Path, str] = {}
        self.versions: dict[Path, int] = {}
        self.published: dict[Path, Any] = {}
        self.received: list[Any] = []
        self._ids = itertools.count(1)
        self._inbox: queue.Queue[Any] = queue.Queue()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        assert self.server.stdout
        stream = self.server.stdout
        try:
            while header := stream.readline():
                length = int(header.removeprefix(b"Content-Length: "))
                stream.readline()
                self._inbox.put(json.loads(stream.read(length)))
        finally:
            stream.close()
            self._inbox.put(None)

    def write(self, body: bytes, header: bytes | None = None) -> None:
        assert self.server.stdin
        self.server.stdin.write((header or b"Content-Length: %d\r\n\r\n" % len(body)) + body)
        self.server.stdin.flush()

    def send(self, method: str, params: Any = None, **more: Any) -> None:
        message = {"jsonrpc": "2.0", "method": method, "params": params, **more}
        self.write(json.dumps(message, ensure_ascii=False).encode(errors="surrogateescape"))

    def until(self, condition: Callable[[], Any]) -> Any:
        """Takes messages until the condition has a true value, which it returns."""
        while not (value := condition()):
            message = self._inbox.get(timeout=PATIENCE_SECONDS)
            assert message is not None, f"the server broke off, with status {self.server.poll()}"
            self.received.append(message)
            if message.get("method") == "textDocument/publishDiagnostics":
                self.published[path_of(message["params"]["uri"])] = message["params"]
        return value

    def begin(self, method: str, params: Any = None) -> int:
        number = next(self._ids)
        self.send(method, params, id=number)
        return number

    def response(self, number: int | None) -> Any:
        def replies() -> list[Any]:
            return [m for m in self.received if "method" not in m and m["id"] == number]

        (reply,) = self.until(replies)
        self.received.remove(reply)
        return reply

    def request(self, method: str, params: Any = None) -> Any:
        return self.response(self.begin(method, params))["result"]

    def initialize(self, capabilities: Any = None) -> "Editor":
        offers = self.request("initialize", {"capabilities": capabilities or {}})["capabilities"]
        self.encoding = offers["positionEncoding"]
        self.send("initialized", {})
        return self

    def close(self) -> int:
        """Ends the input, and returns the server's exit status."""
        assert self.server.stdin
        self.server.stdin.close()
        return self.server.wait(PATIENCE_SECONDS)

    def open(self, path: Path, text: str | None = None) -> None:
        self.texts[path] = path.read_bytes().decode("utf-8-sig") if text is None else text
        self.versions[path] = 1
        item = {"uri": path.as_uri(), "languageId": "cpp", "version": 1, "text": self.texts[path]}
        self.send("textDocument/didOpen", {"textDocument": item})

    def change(self, path: Path, text: str, changes: Any = None) -> None:
        self.texts[path] = text
        self.versions[path] += 1
        document = {"uri": path.as_uri(), "version": self.versions[path]}
        changes = changes or [{"text": text}]
        self.send("textDocument/didChange", {"textDocument": document, "contentChanges": changes})

    def replace(self, path: Path, old: str, new: str) -> None:
        assert old in self.texts[path]
        self.change(path, self.texts[path].replace(old, new, 1))

    def diagnostics(self, path: Path, wanted: Callable[[Any], Any] = lambda _: True) -> Any:
        """Those for the present text, as soon as they are the wanted ones."""

        def arrived() -> bool:
            latest = self.published.get(path)
            if not latest or latest.get("version") != self.versions.get(path):
                return False
            return bool(wanted(latest["diagnostics"]))

        self.until(arrived)
        return self.published[path]["diagnostics"]

    def about(self, path: Path, **more: Any) -> Any:
        return {"textDocument": {"uri": path.as_uri()}, **more}

    def begin_fixes(self, path: Path) -> int:
        params = self.about(path, range=EVERYWHERE, context={"diagnostics": []})
        return self.begin("textDocument/codeAction", params)

    def fixes(self, path: Path) -> Any:
        return self.response(self.begin_fixes(path))["result"] or []

    def hints(self, path: Path) -> Any:
        return self.request("textDocument/inlayHint", self.about(path, range=EVERYWHERE))

    def hover(self, path: Path, position: Any) -> str:
        result = self.request("textDocument/hover", self.about(path, position=position))
        return str(result["contents"]["value"]) if result else ""

    def offset(self, text: str, position: Any) -> int:
        lines, (codec, width) = lines_of(text), CODECS[self.encoding]
        line = lines[position["line"]].encode(codec, "surrogateescape")
        before = line[: position["character"] * width].decode(codec, "surrogateescape")
        return len("".join(lines[: position["line"]]) + before)

    def marked(self, path: Path, span: Any) -> str:
        text = self.texts[path]
        return text[slice(self.offset(text, span["start"]), self.offset(text, span["end"]))]

    def apply(self, action: Any) -> None:
        """Opens each file that the action edits, and changes its buffer."""
        by_uri = action["edit"].get("changes", {})
        for change in action["edit"].get("documentChanges", []):
            document = change["textDocument"]
            assert document["version"] == self.versions.get(path_of(document["uri"]))
            by_uri[document["uri"]] = change["edits"]
        for uri, edits in by_uri.items():
            if (path := path_of(uri)) not in self.texts:
                self.open(path)
            text = self.texts[path]
            for edit in reversed(edits):
                begin, end = (self.offset(text, edit["range"][side]) for side in ("start", "end"))
                text = text[:begin] + edit["newText"] + text[end:]
            self.change(path, text)

    def save(self) -> None:
        for path, text in self.texts.items():
            path.write_bytes(text.encode())


def main() -> None:
    words = [*sys.argv[1:], "--"]
    paths = [Path(os.path.abspath(name)) for name in itertools.takewhile("--".__ne__, words)]
    editor = Editor(words[slice(len(paths) + 1, -1)]).initialize()
    found = []
    for path in paths:
        editor.open(path)
        editor.fixes(path)
        editor.change(path, editor.texts[path])
        found += [{"file": str(path), **each} for each in editor.diagnostics(path)]
    editor.request("shutdown")
    print(json.dumps({"diagnostics": found}))
    sys.exit(editor.close())


if __name__ == "__main__":
    main()
