import shutil
from contextlib import contextmanager

from check import BROWSERS
from playwright.sync_api import sync_playwright


@contextmanager
def chromium():
    """The one on PATH, or else the one that Playwright installed."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=next(filter(None, map(shutil.which, BROWSERS)), None))
