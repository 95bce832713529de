"""Opens the HTML page in headless Chromium, and notes whatever a page must never do."""

import contextlib
import shutil
from urllib.parse import parse_qsl, urlencode, urlsplit

from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")


@contextlib.contextmanager
def started():
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=CHROMIUM)
        yield chromium
        chromium.close()


class Tab:
    """`complaints` has script errors, breaches of the page's policy, and requests."""

    def __init__(self, chromium):
        self.page = chromium.new_page(offline=True)
        self.complaints = []
        self.page.on("pageerror", self.complaints.append)
        self.page.on("console", self.complaints.append)
        self.page.on("request", self._note_request)

    def _note_request(self, request):
        if not (request.is_navigation_request() and request.url.startswith("file:")):
            self.complaints.append(request.url)

    def open(self, path, **state):
        self.page.goto("about:blank")
        self.page.goto(f"{path.as_uri()}#{urlencode(state)}")

    def state(self):
        return dict(parse_qsl(urlsplit(self.page.evaluate("location.href")).fragment))

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    def text(self, selector):
        (found,) = self.texts(selector)
        return found

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def choose(self, menu, value):
        self.page.get_by_label(menu, exact=True).select_option(value)

    def grids(self):
        """For each grid of the heat map, by its driver: the texts of each row, by its label."""
        return self.page.evaluate(
            """Object.fromEntries([...document.querySelectorAll(".grid")].map((grid) => [
                grid.ariaLabel.split(",")[0],
                Object.fromEntries([...grid.rows].map((row) => {
                    const [label, ...entries] = [...row.cells].map((it) => it.textContent);
                    return [label, entries];
                })),
            ]))"""
        )
