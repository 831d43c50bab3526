"""Time tokenreport through each interface that users call.

Usage: python tests/bench/run.py [--seed N] [formats] [outputs] [folder] [api] [capture] [page]
A new seed gives inputs that nothing was tuned to.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
import workloads

SMALL, LARGE = 300, 10_000  # requests


def seconds(action, runs=3):
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def megabytes(path):
    return f"{path.stat().st_size / 1e6:.1f} MB"


def row(*cells):
    print("|", " | ".join(f"{cell:.2f} s" if isinstance(cell, float) else cell for cell in cells), "|", flush=True)


def heading(*cells):
    print()
    row(*cells)
    print("|---" + "|--:" * (len(cells) - 1) + "|")


class Benchmark:
    def __init__(self, scratch, seed):
        self.scratch, self.seed = scratch, seed

    def transcript(self, requests, write=workloads.claude_code):
        path = self.scratch / f"{write.__name__}-{requests}.json"
        if not path.exists():
            path.write_bytes(write(list(workloads.turns(requests, self.seed))))
        return path

    def command(self, *arguments, runs=3):
        command = [sys.executable, "-m", "tokenreport", *arguments]
        return seconds(lambda: subprocess.run(command, cwd=self.scratch, check=True, capture_output=True), runs)

    def formats(self):
        heading("Format, to HTML", "Small", "Time", "Large", "Time")
        for write in workloads.FORMATS:
            paths = [self.transcript(size, write) for size in (SMALL, LARGE)]
            row(write.__name__, *(x for path in paths for x in (megabytes(path), self.command(path, "-o", "r.html"))))

    def outputs(self):
        heading("Output", "Small", "Large")
        paths = [self.transcript(size) for size in (SMALL, LARGE)]
        for options in (
            "-o r.html",
            "-o r.html --detail excerpts",
            "-o r.md",
            "--json",
            "--by-turn",
            "--charts c",
            "--otlp o",
        ):
            row(f"`{options}`", *(self.command(path, *options.split()) for path in paths))
        row("`--baseline`", *(self.command(path, "--baseline", path, "-o", "r.html") for path in paths))
        for path in paths:
            self.command(path, "-o", path.with_suffix(".html"), runs=1)
        row("An HTML report to Markdown", *(self.command(path.with_suffix(".html"), "-o", "r.md") for path in paths))

    def folder(self):
        heading("Folder", "Input", "Time", "Page")
        for count in (100, 1000):
            (logs := self.scratch / f"logs{count}").mkdir()
            sessions = (workloads.claude_code(list(workloads.turns(100, f"{self.seed}.{n}"))) for n in range(count))
            size = sum((logs / f"{number}.jsonl").write_bytes(data) for number, data in enumerate(sessions))
            elapsed = self.command(logs, "-o", "r.html", runs=1)
            row(
                f"{count:,} sessions of 100 requests",
                f"{size / 1e6:.0f} MB",
                elapsed,
                megabytes(self.scratch / "r.html"),
            )

    def api(self):
        import tokenreport

        heading("Python API, after the first call", "Small", "Large")
        paths = [self.transcript(size) for size in (SMALL, LARGE)]
        reports = [tokenreport.analyze_file(path) for path in paths]
        row("`analyze_file`", *(seconds(lambda path=path: tokenreport.analyze_file(path)) for path in paths))
        row(
            "`render_html_report`", *(seconds(lambda x=report: tokenreport.render_html_report(x)) for report in reports)
        )

    def capture(self):
        import anthropic
        from model_server import model_server

        import tokenreport

        heading("Captured call", "Alone", "Added")
        with model_server() as server:
            client = anthropic.Anthropic(**server)
            for name, length in (("One short message", 100), ("400 kB of messages", 400_000)):
                messages = [{"role": "user", "content": workloads.library_text()[:length]}]

                def call(messages=messages):
                    client.messages.create(model="claude-sonnet-4-6", max_tokens=9, messages=messages)

                alone = seconds(call, 300)
                with tokenreport.capture(client, self.scratch / "captured.jsonl"):
                    row(name, f"{1e3 * alone:.2f} ms", f"{1e3 * (seconds(call, 300) - alone):.2f} ms")

    def page(self):
        from chromium import chromium

        heading("Page", "Size", "Interactive", "Brush redrawn")
        with chromium() as browser:
            for size in (SMALL, LARGE):
                self.command(self.transcript(size), "-o", "r.html", runs=1)
                loads, brushes = zip(*(self.open_and_brush(browser) for _ in range(5)), strict=True)
                figures = (f"{statistics.median(each):.0f} ms" for each in (loads, brushes))
                row(f"{size:,} requests", f"{(self.scratch / 'r.html').stat().st_size / 1e3:,.0f} kB", *figures)

    def open_and_brush(self, browser):
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.goto((self.scratch / "r.html").as_uri())
        interactive = page.evaluate("performance.getEntriesByName('interactive')[0].startTime")
        page.locator("#timeline-chart").scroll_into_view_if_needed()
        box = page.locator("#timeline-chart .overlay").bounding_box()
        page.mouse.move(box["x"] + 20, box["y"] + 50)
        page.mouse.down()
        steps = iter(range(600, 1000, 50))

        def drag():
            page.mouse.move(box["x"] + next(steps), box["y"] + 50)
            page.evaluate("new Promise(requestAnimationFrame)")

        brush = seconds(drag, 7)
        page.close()
        return interactive, 1e3 * brush


if __name__ == "__main__":
    sections = ["formats", "outputs", "folder", "api", "capture", "page"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=sections)
    parser.add_argument("--seed", default="1")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(Path(scratch), arguments.seed)
        for section in arguments.sections:
            getattr(benchmark, section)()
