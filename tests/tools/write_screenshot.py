"""Write docs/demo.png: the first screen of the demo report."""

import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from chromium import chromium

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        report = Path(folder, "report.html")
        subprocess.run([sys.executable, "-m", "tokenreport", "--demo", "-o", report], check=True)
        page = browser.new_page(viewport={"width": 1280, "height": 670}, device_scale_factor=1.5)
        page.goto(report.as_uri())
        page.screenshot(path=Path(__file__).parents[2] / "docs/demo.png")
