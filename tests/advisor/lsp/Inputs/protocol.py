"""Sessions with `tma-advise lsp`, each in a copy of the shop below the working directory."""

import json
import shutil
import subprocess
import unittest
from pathlib import Path
from typing import Any

from tests.tools.lsp_client import Editor

INPUTS = Path(__file__).parent
RULES = ["--rules", "loop-interchange,field-reorder"]
MODERN = {
    "textDocument": {"hover": {"contentFormat": ["markdown"]}},
    "workspace": {
        "workspaceEdit": {"documentChanges": True},
        "inlayHint": {"refreshSupport": True},
    },
}
OUTER = "for (int x = 0; x < Size; ++x)"
INNER = "for (int y = 0; y < Size; ++y)"
CANCELLED, MODIFIED = -32800, -32801


def none(diagnostics: Any) -> bool:
    return not diagnostics


def rewrite(path: Path, old: bytes, new: bytes) -> None:
    assert old in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old, new))


class Session(unittest.TestCase):
    def setUp(self) -> None:
        self.root = self.copy("shop")
        self.grid, self.sum = self.root / "grid.c", self.root / "sum.c"

    def copy(self, name: str) -> Path:
        root = Path.cwd() / self._testMethodName / f"my café 100% {name}"
        shutil.copytree(INPUTS / "shop", root)
        (root / ".git").mkdir()
        return root

    def record(self, *lines: str, root: Path | None = None) -> None:
        subprocess.run([INPUTS / "record", *lines], cwd=root or self.root, check=True)

    def start(self, *options: str, capabilities: Any = MODERN) -> Editor:
        editor = Editor([*RULES, *options])
        self.addCleanup(editor.close)
        return editor.initialize(capabilities)

    def editing(self, path: Path, *options: str) -> Editor:
        self.record()
        editor = self.start(*options)
        editor.open(path)
        self.assertEqual(len(editor.diagnostics(path)), 1)
        return editor

    def assert_still_works(self) -> None:
        command = "gcc -Wall -Werror *.c -o new && ./new"
        subprocess.run(command, shell=True, cwd=self.root, check=True)

    def said(self, editor: Editor, words: str) -> list[Any]:
        def messages() -> list[Any]:
            return [m for m in editor.received if words in str(m.get("params", ""))]

        return list(editor.until(messages))


class Showing(Session):
    def test_findings_are_those_of_the_report_also_in_closed_files(self) -> None:
        editor = self.editing(self.grid)
        words = ["tma-advise", "report", "--format", "json", *RULES]
        findings = json.loads(subprocess.check_output(words, cwd=self.root))["findings"]
        self.assertEqual(len(findings), 2)
        for finding in findings:
            (shown,) = editor.diagnostics(Path(finding["file"]))
            self.assertEqual(shown["code"], finding["rule"])
            self.assertEqual(shown["range"]["start"]["line"] + 1, finding["line"])
            self.assertIn(finding["message"], shown["message"])

    def test_every_encoding(self) -> None:
        self.record()
        for encoding in ("utf-8", "utf-16", "utf-32"):
            editor = self.start(capabilities={"general": {"positionEncodings": ["x", encoding]}})
            self.assertEqual(editor.encoding, encoding)
            editor.open(self.grid)
            (shown,) = editor.diagnostics(self.grid)
            self.assertEqual(editor.marked(self.grid, shown["range"]), OUTER)
            # An editor may send a part, though it was asked for the whole.
            at = shown["range"]["start"]
            text = editor.texts[self.grid].replace(OUTER, "/*😀*/" + OUTER)
            editor.change(self.grid, text, [{"range": {"start": at, "end": at}, "text": "/*😀*/"}])
            (shown,) = editor.diagnostics(self.grid)
            self.assertEqual(editor.marked(self.grid, shown["range"]), OUTER)
            evidence = shown["relatedInformation"][0]["location"]["range"]
            self.assertEqual(editor.marked(self.grid, evidence), "table[y][x]")

    def test_hover_and_hints(self) -> None:
        editor = self.editing(self.grid)
        editor.fixes(self.grid)
        hover = editor.hover(self.grid, {"line": 6, "character": 20})
        for words in ("**loop-interchange**", "grid.c:9", "(proven", "```diff"):
            self.assertIn(words, hover)
        self.assertEqual(editor.hover(self.grid, {"line": 3, "character": 0}), "")

        editor.replace(self.grid, "enum", "\n\nenum")
        (hint,) = editor.hints(self.grid)
        self.assertRegex(hint["label"], r"^75% of the samples")
        text = editor.texts[self.grid]
        self.assertEqual(editor.offset(text, hint["position"]), text.index("\n}"))
        editor.replace(self.grid, "+= scaled", "-= scaled")
        self.assertEqual(editor.hints(self.grid), [])


class Typing(Session):
    def test_a_finding_keeps_to_its_code_and_goes_when_that_changes(self) -> None:
        editor = self.editing(self.grid)
        editor.replace(self.grid, "void add", "int half(int typed\n\nvoid add")
        (shown,) = editor.diagnostics(self.grid)
        self.assertEqual(editor.marked(self.grid, shown["range"]), OUTER)
        self.assertEqual(editor.fixes(self.grid), [])
        self.assertIn("cannot parse grid.c", editor.hover(self.grid, shown["range"]["start"]))

        editor.replace(self.grid, "int typed", "int typed);")
        editor.save()
        self.assertEqual(len(editor.fixes(self.grid)), 1)
        editor.replace(self.grid, "y < Size", "y < x")
        self.assertEqual(editor.diagnostics(self.grid), [])
        self.assertEqual(editor.fixes(self.grid), [])

        editor.replace(self.grid, "y < x", "y  <  Size /* typed */")
        editor.apply(*editor.fixes(self.grid))
        self.assertEqual(editor.diagnostics(self.grid), [])
        self.assertRegex(editor.texts[self.grid], r"(?s)typed\);.*y  <  Size /\* typed.*x < Size")
        editor.save()
        self.assert_still_works()

    def test_a_buffer_that_was_never_saved(self) -> None:
        self.record()
        editor = self.start()
        editor.open(self.grid, "// é\n" + self.grid.read_text())
        self.assertEqual(editor.diagnostics(self.grid)[0]["range"]["start"]["line"], 7)
        self.assertEqual(len(editor.fixes(self.grid)), 1)
        editor.send("textDocument/didClose", editor.about(self.grid))
        del editor.versions[self.grid]
        editor.diagnostics(self.grid, bool)
        self.assertEqual(editor.diagnostics(self.grid)[0]["range"]["start"]["line"], 6)

    def test_a_change_of_a_callee_withdraws_the_fix(self) -> None:
        editor, header = self.editing(self.grid), self.root / "scale.h"
        pure, counting = "return amount * 3;", "static int calls; return amount * ++calls;"
        self.assertEqual(len(editor.fixes(self.grid)), 1)
        rewrite(header, pure.encode(), counting.encode())
        self.assertEqual(editor.fixes(self.grid), [])
        editor.open(header)
        editor.replace(header, counting, pure)
        self.assertEqual(len(editor.fixes(self.grid)), 1)
        editor.replace(header, pure, "void note(void); note(); return 3;")
        self.assertEqual(editor.fixes(self.grid), [])

    def test_guessed_flags_outlast_a_save(self) -> None:
        header = self.root / "scale.h"
        counting = b"{\n#ifdef COUNT\nstatic int calls;\namount += ++calls;\n#endif\nreturn"
        rewrite(header, b"{ return", counting)
        subprocess.run(f"CFLAGS=-DCOUNT '{INPUTS}/record'", shell=True, cwd=self.root, check=True)
        editor = self.start()
        editor.open(self.grid)
        self.assertEqual(len(editor.diagnostics(self.grid)), 1)
        rewrite(header, b"static inline", b"\nstatic inline")
        self.assertEqual(editor.fixes(self.grid), [])


class AcrossFiles(Session):
    def edited(self, editor: Editor) -> list[str]:
        changes = [c for fix in editor.fixes(self.sum)[:1] for c in fix["edit"]["documentChanges"]]
        return [change["textDocument"]["uri"].split("/")[-1] for change in changes]

    def test_a_fix_reaches_every_user_as_it_is_now(self) -> None:
        editor, other = self.editing(self.sum), self.root / "other.c"
        self.assertEqual(self.edited(editor), ["item.h", "main.c"])
        user = '#include "item.h"\nstruct item {} = {{1, 2, 3}};\n'
        editor.open(other)
        editor.change(other, user.format("unsaved"))
        self.assertEqual(self.edited(editor), ["item.h", "main.c", "other.c"])
        (self.root / "new.c").write_text(user.format("added"))
        self.assertEqual(self.edited(editor), ["item.h", "main.c", "new.c", "other.c"])
        (self.root / "check.c").write_text('#include "item.h"\nint ok = sizeof(struct item) == 24;')
        self.assertEqual(self.edited(editor), [])
        (self.root / "check.c").unlink()

        editor.apply(editor.fixes(self.sum)[0])
        editor.diagnostics(self.sum, none)
        editor.save()
        self.assert_still_works()

    def test_an_assumed_fix_must_be_admitted(self) -> None:
        (self.root / "Makefile").write_text("install:\n\tcp item.h /usr/include\n")
        editor = self.editing(self.sum)
        self.assertEqual(editor.fixes(self.sum), [])
        hover = editor.hover(self.sum, {"line": 4, "character": 2})
        self.assertIn("--assume private-layout", hover)
        editor = self.start("--assume", "private-layout")
        editor.open(self.sum)
        self.assertIn("(assumed)", editor.fixes(self.sum)[0]["title"])

    def test_marks_line_ends_and_links(self) -> None:
        for path in self.root.glob("*.[ch]"):
            path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().rstrip().replace(b"\n", b"\r\n"))
        self.record()
        link = self.root.with_name("link")
        link.symlink_to(self.root)
        editor = self.start(capabilities={})
        for name in ("sum.c", "grid.c"):
            editor.open(link / name)
            editor.apply(editor.fixes(link / name)[0])
        self.assertEqual({path.parent for path in editor.texts}, {link})
        for text in editor.texts.values():
            self.assertNotRegex(text, "\ufeff|[^\r]\n")
        editor.save()
        self.assert_still_works()

    def test_an_editor_that_hides_carriage_returns_is_sent_none(self) -> None:
        for path in self.root.glob("*.[ch]"):
            rewrite(path, b"\n", b"\r\n")
        self.record()
        editor = self.start()
        editor.open(self.sum, self.sum.read_text())
        self.assertNotIn("\\r", json.dumps(editor.fixes(self.sum)[0]))

    def test_bytes_that_json_cannot_hold_are_not_lost(self) -> None:
        rewrite(self.root / "item.h", "€".encode(), b"\xa4")
        rewrite(self.root / "item.h", b"kind;", b"kind; /* caf\xe9 */")
        editor, header = self.editing(self.sum), self.root / "item.h"
        self.assertEqual(editor.fixes(self.sum), [])
        editor.open(header, header.read_text(errors="surrogateescape"))
        self.assertEqual(editor.fixes(self.sum), [])
        editor.change(header, header.read_text("latin-1"))
        editor.apply(editor.fixes(self.sum)[0])
        self.assertIn("café", editor.texts[header])


class Profiles(Session):
    def test_new_damaged_and_removed(self) -> None:
        editor = self.start()
        editor.open(self.grid)
        editor.open(self.sum)
        self.assertEqual(editor.diagnostics(self.grid), [])
        self.assertEqual(len(self.said(editor, "tma-advise record")), 1)
        self.record("grid.c:9")
        editor.diagnostics(self.grid, bool)
        editor.until(lambda: "inlayHint/refresh" in str(editor.received))
        self.record("sum.c:6")
        editor.diagnostics(self.grid, none)
        editor.diagnostics(self.sum, bool)

        damaged = self.root / ".tma/z.profile"
        damaged.write_text("nonsense")
        self.assertEqual(self.said(editor, "z.profile")[0]["method"], "window/showMessage")
        editor.diagnostics(self.sum, none)
        damaged.unlink()
        editor.diagnostics(self.sum, bool)
        shutil.rmtree(self.root / ".tma")
        editor.diagnostics(self.sum, none)

    def test_each_project_has_its_own_unless_one_is_named(self) -> None:
        second = self.copy("second")
        self.record("sum.c:6", root=second)
        editor = self.editing(self.grid)
        for name, count in (("grid.c", 0), ("sum.c", 1)):
            editor.open(second / name)
            self.assertEqual(len(editor.diagnostics(second / name)), count)

        kept = shutil.move(next(second.glob(".tma/*.profile")), second.with_name("kept"))
        editor = self.start("-i", str(kept))
        for path, count in ((self.sum, 0), (second / "sum.c", 1)):
            editor.open(path)
            self.assertEqual(len(editor.diagnostics(path)), count)

    def test_a_source_that_changed_before_the_session(self) -> None:
        self.record()
        rewrite(self.grid, b"enum", b"\nenum")
        editor = self.start()
        editor.open(self.grid)
        self.assertEqual(editor.diagnostics(self.grid), [])
        self.assertEqual(self.said(editor, "has changed")[0]["method"], "window/showMessage")
        rewrite(self.grid, b"\n\nenum", b"\nenum")
        editor.diagnostics(self.grid, bool)


class Protocol(Session):
    def error(self, editor: Editor, number: int | None) -> int:
        return int(editor.response(number)["error"]["code"])

    def test_life_cycle(self) -> None:
        editor = Editor()
        self.assertEqual(self.error(editor, editor.begin("shutdown")), -32002)
        editor.initialize()
        self.assertEqual(self.error(editor, editor.begin("initialize", {})), -32600)
        self.assertIsNone(editor.request("shutdown"))
        self.assertEqual(self.error(editor, editor.begin_fixes(self.grid)), -32600)
        editor.send("exit")
        self.assertEqual(editor.server.wait(), 0)
        editor.close()
        self.assertEqual(self.start().close(), 1)

    def test_malformed_messages(self) -> None:
        editor = self.editing(self.grid)
        for body, code in ((b"{", -32700), (b"[]", -32600), (b'{"method": 7}', -32600)):
            editor.write(body)
            self.assertEqual(self.error(editor, None), code)
        editor.write(b"", header=b"Content-Length: many\r\n\r\n")
        editor.write(b'{"jsonrpc": "2.0", "id": 999, "result": null}')
        self.assertEqual(self.error(editor, editor.begin("no/such")), -32601)
        wrong: list[Any] = [None, [], {"textDocument": {"uri": 3}}]
        for method in ("hover", "codeAction", "inlayHint"):
            for params in wrong:
                number = editor.begin(f"textDocument/{method}", params)
                self.assertEqual(self.error(editor, number), -32602)
        for method in ("textDocument/didOpen", "textDocument/didChange", "$/cancelRequest", "x"):
            editor.send(method, {"textDocument": {"uri": "untitled:1"}})
        self.assertEqual(editor.hover(self.grid, {"line": -1, "character": -5}), "")
        self.assertEqual(editor.fixes(self.sum), [])
        self.assertEqual(len(editor.fixes(self.grid)), 1)

    def test_requests_that_wait_can_be_cancelled(self) -> None:
        editor = self.editing(self.grid)
        # The parser waits for a writer, so no answer can come first.
        subprocess.run(["mkfifo", self.root / "pipe"], check=True)
        editor.replace(self.grid, "enum", '#include "pipe"\nenum')
        first, second = editor.begin_fixes(self.grid), editor.begin_fixes(self.grid)
        editor.send("$/cancelRequest", {"id": first})
        self.assertEqual(self.error(editor, first), CANCELLED)
        self.assertIn("loop-interchange", editor.hover(self.grid, {"line": 7, "character": 0}))
        editor.replace(self.grid, "enum", "\nenum")
        self.assertEqual(self.error(editor, second), MODIFIED)
        third = editor.begin_fixes(self.grid)
        editor.request("shutdown")
        self.assertEqual(self.error(editor, third), CANCELLED)
        self.assertEqual(editor.close(), 0)


if __name__ == "__main__":
    unittest.main()
