"""The console in headless Chromium, as a user sees it."""

import os
import shutil
from collections.abc import Callable
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import Browser, Locator, Playwright, Position, Route, WebSocket, expect

from rig import PATIENCE_SECONDS, REPOSITORY, T, eventually
from traffic import Regions, Traffic, regions_under

# If set, the page's files come from the checkout and not from the binary, so that no build is needed.
FROM_CHECKOUT = bool(os.environ.get("WORLDKEEP_TEST_CONSOLE_FILES"))
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob: data:; connect-src 'self'"
)
REPORT_VIOLATIONS = (
    "addEventListener('securitypolicyviolation', (e) => reportError(`CSP: ${e.violatedDirective}`))"
)
SET_HIDDEN = """(hidden) => {
  Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"));
}"""

expect.set_options(timeout=PATIENCE_SECONDS * 1000)


def launch(playwright: Playwright) -> Browser:
    program = shutil.which("chromium")
    assert program, "chromium is not on the PATH"
    return playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--no-proxy-server"])


def serve_from_checkout(route: Route) -> None:
    name = urlsplit(route.request.url).path.lstrip("/") or "index.html"
    route.fulfill(path=REPOSITORY / "crates/web/console" / name, headers={"content-security-policy": POLICY})


class Console:
    def __init__(
        self, browser: Browser, address: str, fragment: str = "", size: tuple[int, int] = (1280, 720)
    ) -> None:
        self.context = browser.new_context(viewport={"width": size[0], "height": size[1]})
        self.context.set_default_timeout(PATIENCE_SECONDS * 1000)
        self.page = page = self.context.new_page()
        self.errors: list[str] = []
        self.traffic = Traffic()
        self.side = page.get_by_role("complementary")
        self.dialog = page.get_by_role("dialog")
        self.toasts = page.locator("#toasts")
        self.canvas = page.get_by_role("application")
        if FROM_CHECKOUT:
            # Chromium takes a page that no server sent for one from the internet.
            self.context.grant_permissions(["local-network-access"])
            page.route(f"http://{address}/**", serve_from_checkout)
        page.add_init_script(REPORT_VIOLATIONS)
        page.on("pageerror", lambda error: self.errors.append(error.stack or error.message))
        page.on("console", lambda line: self.errors.append(line.text) if line.type == "error" else None)
        page.on("websocket", self._record)
        page.goto(f"http://{address}/{fragment}")

    def _record(self, wire: WebSocket) -> None:
        self.traffic.streams.clear()
        wire.on("framesent", lambda text: self.traffic.note_sent(str(text)))
        wire.on("framereceived", lambda text: self.traffic.note_received(str(text)))

    def wait(self, what: str, check: Callable[[], T | None]) -> T:
        return eventually(what, check, lambda seconds: self.page.wait_for_timeout(seconds * 1000))

    def press(self, name: str, within: Locator | None = None) -> None:
        (within or self.page).get_by_role("button", name=name, exact=True).click()

    def open(self, tab: str) -> None:
        self.press(tab, self.page.get_by_role("navigation"))

    def section(self, name: str) -> Locator:
        return self.page.get_by_role("region", name=name, exact=True)

    def grid(self, name: str) -> Locator:
        return self.side.locator("figure").get_by_role("group", name=name, exact=True)

    def answer(self, verb: str, fields: dict[str, str] | None = None) -> None:
        """Fills in the open dialog, and submits it."""
        for label, value in (fields or {}).items():
            self.dialog.get_by_label(label).fill(value)
        self.press(verb, self.dialog)

    def sign_in(self, token: str) -> None:
        self.answer("Sign in", {"Operator token": token})
        expect(self.dialog).to_be_hidden()

    def set_hidden(self, hidden: bool) -> None:
        """A headless browser hides no tab by itself."""
        self.page.evaluate(SET_HIDDEN, hidden)

    def view(self) -> tuple[float, float, float]:
        """The middle's x and z, and the pixels a metre, as the address gives them."""
        found = self.wait("a view in the address", lambda: parse_qs(urlsplit(self.page.url).fragment))
        return float(found["x"][0]), float(found["z"][0]), float(found["scale"][0])

    def regions_in_view(self) -> Regions:
        (x, z, scale), box = self.view(), self.canvas.bounding_box()
        assert box
        across, along = box["width"] / scale / 2, box["height"] / scale / 2
        return regions_under(x - across, z - along, x + across, z + along)

    def pixel_of(self, x: float, z: float) -> Position:
        (middle_x, middle_z, scale), box = self.view(), self.canvas.bounding_box()
        assert box
        return {
            "x": box["width"] / 2 + (x - middle_x) * scale,
            "y": box["height"] / 2 - (z - middle_z) * scale,
        }
