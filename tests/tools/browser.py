"""Debian's Chromium, headless, on a report."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import which
from typing import Any

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
AFTER_A_PAINT = "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))"


class Browser:
    def __init__(self, driver: Any) -> None:
        self.driver = driver

    def open(self, report: Path | str, width: int = 1400, theme: str = "light") -> None:
        """Returns once it is painted. Anything in the console is a failure."""
        size = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        scheme = {"features": [{"name": "prefers-color-scheme", "value": theme}]}
        self.driver.get("about:blank")
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", scheme)
        self.driver.get(Path(report).resolve().as_uri())
        self.settle()

    def settle(self) -> None:
        self.driver.execute_async_script(AFTER_A_PAINT)
        complaints = self.driver.get_log("browser")
        assert not complaints, complaints

    def evaluate(self, expression: str, *arguments: object) -> Any:
        return self.driver.execute_script(f"return {expression}", *arguments)

    def texts(self, selector: str) -> list[str]:
        query = "[...document.querySelectorAll(arguments[0])].map(each => each.textContent)"
        return list(self.evaluate(query, selector))

    def click(self, selector: str, index: int = 0) -> None:
        element = self.driver.find_elements("css selector", selector)[index]
        self.evaluate("arguments[0].scrollIntoView({block: 'center'})", element)
        element.click()
        self.settle()

    def press(self, *keys: str) -> None:
        for key in keys:
            self.driver.switch_to.active_element.send_keys(key)
        self.settle()


@contextmanager
def browser() -> Iterator[Browser]:
    options: Any = webdriver.ChromeOptions()
    options.binary_location = which("chromium")
    # Chromium will not start its sandbox as root.
    for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    driver = webdriver.Chrome(service=Service(which("chromedriver") or ""), options=options)
    try:
        yield Browser(driver)
    finally:
        driver.quit()
