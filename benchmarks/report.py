"""The report: how long it takes to write, how large its page is, and how fast that answers.

    python benchmarks/report.py [--variants ARCHIVE] [--algorithms 300] [--against CHECKOUT]

`--variants` names an archive that holds that study. `--against` names a checkout of another
release, which then runs `quick --report` too. The page is timed in Chromium.
"""

import argparse
import os
import shutil
import statistics
import tempfile
import time
from contextlib import chdir
from pathlib import Path

from measuring import dredes, print_header, run_study
from playwright.sync_api import sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
READY = "document.getElementById('explore').ariaBusy === 'false'"
# Milliseconds from a click on a checkbox, or a change of view, until every panel is drawn.
CHOICES = """async () => {
    const explorer = document.getElementById('explore');
    explorer.scrollIntoView();
    const timed = (act) => new Promise((done) => {
        const started = performance.now();
        const check = () => explorer.ariaBusy === 'false' && done(performance.now() - started);
        new MutationObserver(check).observe(explorer, { attributeFilter: ['aria-busy'] });
        act();
    });
    const clicks = [], views = [], menu = explorer.querySelector('[data-part=view]');
    for (const option of [...menu.options].reverse()) {
        option.selected = true;
        views.push(await timed(() => menu.dispatchEvent(new Event('change'))));
        for (const part of ['algorithms', 'algorithms', 'functions', 'functions']) {
            const label = explorer.querySelector(`[data-part=${part}] label`);
            clicks.push(await timed(() => label.click()));
        }
    }
    return [clicks, views];
}"""
SWEEP = """
name = "sweep"
functions = [1, 2, 6, 8, 10, 13, 15, 21]
runs = 5
budget_per_dim = 160
algorithms = [{{ modules = "active", grid = {{ population_size = {sizes}, sigma = {sigmas} }} }}]
"""


def page_timings(path):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        started = time.perf_counter()
        page.goto(path.as_uri())
        page.wait_for_function(f"() => {READY}")
        opened = time.perf_counter() - started
        clicks, views = page.evaluate(CHOICES)
    ends = (
        f"{statistics.median(ms) / 1000:.2f} / {max(ms) / 1000:.2f} s" for ms in (clicks, views)
    )
    return f"{path.stat().st_size / 1e6:.1f} | {opened:.2f} s | {' | '.join(ends)}"


def with_empty_cache(folder, command, *words):
    """Compiled kernels are kept, and results are not."""
    shutil.rmtree(folder / "cache" / "results", ignore_errors=True)
    return command(*words).seconds


def quick(folder, checkout):
    """The second of two runs, so that compiling is not counted."""
    os.environ["PYTHONPATH"] = str(checkout)
    for _ in range(2):
        with chdir(tempfile.mkdtemp(dir=folder)):
            seconds = with_empty_cache(folder, run_study, "quick", "--report")
            page = Path("report.html").resolve()
    return seconds, page


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--variants", type=Path)
    parser.add_argument("--algorithms", type=int, default=300)
    parser.add_argument("--against", type=Path)
    options = parser.parse_args()
    print_header(
        *("Report", "Written in", "MB", "Opens in"),
        *("A choice, median / worst", "Another view, median / worst"),
    )
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        os.environ["DREDES_CACHE"] = str(folder / "cache")
        if options.against:
            seconds, _ = quick(folder, options.against.resolve())
            print(
                f"| `quick --report`, {options.against.name} | {seconds:.1f} s | | | | |",
                flush=True,
            )
        seconds, page = quick(folder, Path(__file__).resolve().parents[1])
        print(f"| `quick --report` | {seconds:.1f} s | {page_timings(page)} |", flush=True)

        sigmas = [round(0.2 + 0.1 * step, 1) for step in range(max(options.algorithms // 10, 1))]
        (folder / "sweep.toml").write_text(SWEEP.format(sizes=list(range(6, 16)), sigmas=sigmas))
        run_study(folder / "sweep.toml", "--archive", folder / "sweep")
        archives = {f"{10 * len(sigmas)} algorithms": ["--archive", folder / "sweep"]}
        if options.variants:
            archives["`variants`"] = ["--archive", options.variants, "--study", "variants"]
        for name, selection in archives.items():
            page = folder / "report.html"
            seconds = with_empty_cache(folder, dredes, "report", "--out", page, *selection)
            print(f"| {name} | {seconds:.1f} s | {page_timings(page)} |", flush=True)


if __name__ == "__main__":
    main()
