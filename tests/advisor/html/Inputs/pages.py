"""Uses the reports that page.test left in the working directory, as a person would."""

import os
import subprocess
from pathlib import Path

from selenium.webdriver.common.keys import Keys

from tests.tools.browser import Browser, browser

MARKUP = "</script><!--<script><img src=x>&lt;{{data}}"
HOSTILE = MARKUP.encode() + b"\xff\xc3(" + "\u2028\u202e\x1b[31m \u00e9".encode()
SHOWN = MARKUP + "<FF><C3>(<U+2028><U+202E><U+001B>[31m \u00e9"


def has(page: Browser, selector: str, text: str) -> bool:
    return any(text in each for each in page.texts(selector))


def zoom_to(page: Browser, name: str) -> None:
    page.click(f".frame[name='{name}']")


def check_flame_graph(page: Browser) -> None:
    assert page.texts(".frame[name='grid::sweep'] div") == ["grid::sweep"]
    zoom_to(page, "churn")
    assert page.texts(".frame[name='scramble']") and not page.texts(".frame[name='grid::sweep']")
    page.press(Keys.ARROW_DOWN)
    assert has(page, ".frame-details", "scramble") and has(page, ".frame-details", "inlined")
    page.press(Keys.ESCAPE)
    assert page.texts(".frame[name='grid::sweep']")

    page.press("/", "^scr|nothing")
    assert set(page.texts(".frame.match div")) == {"scramble"}
    (found,) = page.texts(".found")
    page.click(".flame [aria-label=Direction] button", 1)
    # From the bottom up, all its calls are one frame, with the share that the search added up.
    zoom_to(page, "scramble")
    assert has(page, ".frame-details", found), (found, page.texts(".frame-details"))
    page.press("s")
    assert has(page, ".signature", "scramble") and has(page, ".panes .chosen", "// Inlined.")
    page.press("/", "(")
    assert page.texts(".found") == ["no match"]


def check_source(page: Browser) -> None:
    page.click("#summary .list a", page.texts("#summary .list a").index("grid::sweep"))
    assert has(page, "[aria-label=Source] .chosen", "// The hot line.")
    assert set(page.texts("[aria-label=Assembly] .chosen .line")) == {"14"}
    page.press(Keys.ARROW_UP)
    assert set(page.texts(".panes .chosen .line")) == {"13"}
    page.click("a.advised", page.texts("a.advised").index("loop-interchange"))
    assert has(page, ".finding:target .added", "int y = 0")


def check_top_down(page: Browser) -> None:
    page.click(".bucket[aria-selected=true]")
    page.press(*[Keys.ARROW_LEFT] * 8)
    assert not page.texts(".bucket[aria-selected=true]:not([aria-level='1'])")
    page.click(".bucket", page.texts(".bucket .name").index("backend bound"))
    page.press(Keys.ARROW_LEFT, Keys.ARROW_RIGHT, Keys.ARROW_RIGHT)
    assert page.texts(".explanation h3") in (["Memory boundmodelled"], ["Core boundmodelled"])
    assert all(share.startswith("~") for share in page.texts(".bucket .number"))
    assert page.texts(".explanation .list a")


def check_appearance(page: Browser) -> None:
    colour = "getComputedStyle(document.documentElement).backgroundColor"
    light = page.evaluate(colour)
    page.open("traced.html", width=360, theme="dark")
    assert page.evaluate(colour) != light
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.click(".top button")
    assert page.evaluate(colour) == light
    assert page.evaluate("performance.getEntriesByType('resource')") == []
    assert has(page, "footer pre", "Apache License") and has(page, "footer pre", "Mike Bostock")


def check_other_profiles(page: Browser) -> None:
    expected = {
        "timer": {"#top-down": "but not why", ".flame .legend": "your code", ".panes": "hot line"},
        "waiting": {"h1": "Waiting", ".flames": "doze", ".panes .chosen": "waiting for a sleep"},
        "merged": {"#summary": "3 runs", ".flames": "grid::sweep", ".roofline": "GB/s"},
        "counts": {".tree": "backend bound70.0%", "#flame": "no sampled stacks"},
        "misses": {".frame-details": "of the samples", ".panes": "of all L3 misses"},
        "stale": {"#source .warning": "has changed", ".listing": "is gone", ".flames": "sweep"},
    }
    for name, texts in expected.items():
        page.open(f"{name}.html")
        for selector, text in texts.items():
            assert has(page, selector, text), (name, selector, page.texts(selector))
        for slip in ("undefined", "NaN", "Infinity", "[object"):
            assert not has(page, "main", slip), (name, slip)
    assert not has(page, ".panes", "hot line")


def record_hostile_program() -> None:
    path = Path(os.fsdecode(HOSTILE + b".c"))
    path.parent.mkdir()
    loop = b"void f(void) {\n  for (volatile int i = 0; i < 3e7; ++i); // %s\n}\n" % HOSTILE
    path.write_bytes(loop + b"int main(void) {\n  while (clock() < 1e5) f();\n}\n")
    run = subprocess.check_call
    run(["clang", "-g", "-include", "time.h", f"./{path}", "-o", "plain"])
    # Without a description of it, the name is the symbol's.
    renaming = b"f=f" + HOSTILE
    run(["llvm-objcopy", "-g", "--redefine-sym", renaming, "plain", "odd"])
    for name in ("plain", "odd"):
        run(["tma-advise", "--format", "html", "-o", f"{name}.html", f"./{name}", HOSTILE])
    Path("made-up.html").write_bytes(subprocess.check_output(["made-up-page", HOSTILE]))


def check_hostile_text(page: Browser) -> None:
    expected = {
        "plain": [".top code", ".panes .heading", ".panes .t-comment", "#summary .place"],
        "odd": [".signature code"],
        "made-up": ["title", ".warning", ".finding h3", ".excerpt code", ".field", ".added",
                    ".steps", ".lines", ".next", ".chip", "option", ".signature"],
    }
    for name, selectors in expected.items():
        page.open(f"{name}.html")
        zoom_to(page, "all")
        for selector in selectors:
            assert has(page, selector, SHOWN), (name, selector, page.texts(selector))
        assert not page.texts("img") and len(page.texts("script")) == 2
    # Code with no symbol is named after its file.
    assert SHOWN.removeprefix("</") in page.texts(".frame div")


def check_measured_fixes(page: Browser) -> None:
    assert has(page, ".best", "4.4× faster") and has(page, "#finding-0 .gain", "3.0× faster")
    assert has(page, "#finding-1 header", "rejected") and not page.texts("#finding-1 .diff")
    assert has(page, "#finding-2", "Build with -O3") and has(page, "#finding-2 header", "no gain")
    assert has(page, "#summary .list", "25% (20 to 30)")
    assert has(page, "#finding-0", "25% shorter")
    assert page.texts(".gained") == ["3.0x faster (2.9 to 3.1)", "1.50x faster (1.40 to 1.60)"]
    assert page.texts(".steps mark") == ["int", "long", "one", "uno"]
    widths = "[...document.querySelectorAll('#finding-0 .field')].map(f => f.style.gridColumn)"
    assert page.evaluate(widths) == ["1 / 9", "9 / 17", "17 / 65", "1 / 9"]


def main() -> None:
    record_hostile_program()
    with browser() as page:
        page.open("traced.html")
        check_flame_graph(page)
        check_source(page)
        check_top_down(page)
        check_appearance(page)
        check_other_profiles(page)
        check_hostile_text(page)
        check_measured_fixes(page)


if __name__ == "__main__":
    main()
