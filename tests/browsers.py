"""Real browsers for the tests of the report: Chromium by Playwright, and Firefox by Puppeteer."""

import json
import os
import shutil
import subprocess
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace

import pytest

MODULES = Path(__file__).resolve().parents[1] / ".venv/node_modules"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]

FIRST_SCREEN = """(() => {
  const seen = (selector) => [...document.querySelectorAll(selector)].filter((element) => {
    const box = element.getBoundingClientRect();
    return box.width && box.top >= 0 && box.bottom <= 800 && box.right <= 1280;
  });
  const texts = (selector) =>
    seen(selector).map((element) => element.textContent.trim().replace(/\\s+/g, " "));
  return {
    title: texts("h1")[0], design: texts("h1 + p")[0],
    description: texts("#description")[0], factors: texts(".factors dd"),
    answers: texts(".answers dd"), warnings: texts("aside"),
    systems: texts(".screen .row:not(.minor) .label"), scores: texts(".screen .row:not(.minor) .note"),
    runs: seen('.screen .plot [href="#look-run"]').length, intervals: seen(".screen .plot line").length,
    figures: seen("figure").length, duel: document.getElementById("duel").textContent,
    height: document.documentElement.scrollHeight,
  };
})()"""

IN_FIREFOX = """
const [program, address, script] = process.argv.slice(1);
(async () => {
  const browser = await require("puppeteer-core").launch({ browser: "firefox", executablePath: program });
  try {
    const page = await browser.newPage();
    await page.setViewport({ width: 1280, height: 800 });
    await page.goto(address);
    console.log(JSON.stringify(await page.evaluate(script)));
  } finally {
    await browser.close();
  }
})();
"""


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"needs {names[0]} on the PATH")


def module(name):
    if not (MODULES / name).is_dir():
        pytest.skip(f"needs {name}: npm install --prefix .venv --no-save {name}")
    return MODULES / name


class Browsers(ExitStack):
    @cached_property
    def chromium(self):
        playwright = pytest.importorskip("playwright.sync_api", reason="needs the package playwright")
        path = program("chromium", "chromium-browser", "google-chrome")
        browser = self.enter_context(playwright.sync_playwright()).chromium.launch(
            executable_path=path, args=QUIET
        )
        self.callback(browser.close)
        return browser

    @contextmanager
    def visit(self, path, width=1280, **options):
        """Fails on any message, dialog or request but that for the page itself."""
        context = self.chromium.new_context(
            viewport={"width": width, "height": 800},
            permissions=["clipboard-read", "clipboard-write"],
            **options,
        )
        page, events = context.new_page(), []
        page.on("request", lambda request: events.append(request.url.partition("#")[0]))
        for kind in ("console", "pageerror"):
            page.on(kind, lambda event: events.append(str(event)))
        page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))
        page.goto(path.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        yield page
        context.close()
        assert set(events) == {path.as_uri()}

    def first_screen(self, browser, path):
        if browser == "chromium":
            with self.visit(path) as page:
                return SimpleNamespace(**page.evaluate(FIRST_SCREEN))
        command = [
            program("node"),
            "-e",
            IN_FIREFOX,
            program("firefox", "firefox-esr"),
            path.as_uri(),
            FIRST_SCREEN,
        ]
        environment = os.environ | {"NODE_PATH": str(module("puppeteer-core").parent)}
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=180)
        assert done.returncode == 0, done.stderr[-2000:]
        return SimpleNamespace(**json.loads(done.stdout))

    def serious_faults(self, page):
        page.evaluate((module("axe-core") / "axe.min.js").read_text())
        found = page.evaluate("axe.run({ resultTypes: ['violations'], preload: false })")["violations"]
        return [
            (f["id"], f["nodes"][0]["html"][:200]) for f in found if f["impact"] in ("serious", "critical")
        ]
