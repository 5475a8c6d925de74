"""Real Chromium, kept to loopback."""

import os
import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from weirgate_process import ADMIN_TOKEN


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
