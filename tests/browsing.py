"""Real Chromium, kept to loopback."""

import os
import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from weirgate_process import ADMIN_TOKEN, ROOT

CLIPPED_TABLES = """[...document.querySelectorAll(".scroll")]
    .filter(box => box.scrollWidth > box.clientWidth).length"""


@contextmanager
def chromium():
    only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=[only_loopback],
            chromium_sandbox=os.geteuid() != 0,
        )


def sign_in(page, url):
    page.goto(f"{url}/console")
    page.get_by_label("Admin token").fill(ADMIN_TOKEN)
    page.keyboard.press("Enter")
    page.wait_for_url("**/console/orgs")


def look(page, name):
    """Wide and light, then narrow and dark. Neither may clip anything, or run a name."""
    for width, scheme in ((390, "dark"), (1200, "light")):
        page.set_viewport_size({"width": width, "height": 720})
        page.emulate_media(color_scheme=scheme)
        page.screenshot(path=ROOT / f"target/screenshots/{name}-{width}.png", full_page=True)
        assert page.evaluate("document.documentElement.scrollWidth") <= width, name
        assert page.evaluate(CLIPPED_TABLES) == 0, name
    assert page.locator("b, img[src=x]").count() == 0


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()
