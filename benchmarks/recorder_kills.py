"""Kill recording scripts at random moments, and count the finished runs lost, doubled or changed.

Usage: python benchmarks/recorder_kills.py [KILLS]. Two scripts at a time record into one cell: from
the main thread, from threads, from a process pool, or without a `with` block. Each notes a run in
a file of its own as soon as the run has ended. Scripts repeat one another's seeds, as a resumed one
does, and every third run has no seed. Linux and macOS only.
"""

import multiprocessing
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path

import dredes_analysis as da
from dredes_analysis.recording import outbox, trace

STYLES = ("main thread", "threads", "pool", "no block")
KILLS_PER_ARCHIVE = 20
GENERATIONS = 20


def one_run(recorder, number):
    seeded = number % 3 > 0
    label = number if seeded else random.SystemRandom().getrandbits(48)
    with recorder.run("f", dimension=2, seed=number if seeded else None) as run:
        for generation in range(GENERATIONS):
            run.record([-generation], label=label)
            time.sleep(0.0005)
    with (recorder.path.parent / "finished").open("a") as file:
        file.write(f"{label}\n")


def script(root, style, first):
    # Far more often than by default, so that many kills strike a write.
    outbox.SECONDS_BETWEEN_BATCHES, trace.SECONDS_BETWEEN_SNAPSHOTS = 0.05, 0.005
    recorder = da.Recorder(root, algorithm="a")
    work, numbers = partial(one_run, recorder), range(int(first), int(first) + 2000)
    with nullcontext() if style == "no block" else recorder:
        if style == "pool":
            with multiprocessing.get_context("fork").Pool(2) as pool:
                pool.map(work, numbers, chunksize=1)
        else:
            list((ThreadPoolExecutor(3).map if style == "threads" else map)(work, numbers))


def disturb(root, kills, rng):
    finished = root.parent / "finished"
    finished.touch()
    for pair in range(kills // 2):
        size = finished.stat().st_size
        writers = [
            subprocess.Popen(
                [
                    sys.executable,
                    __file__,
                    root,
                    STYLES[(2 * pair + i) % 4],
                    str(rng.randrange(300)),
                ],
                start_new_session=True,
                stderr=subprocess.DEVNULL,
            )
            for i in range(2)
        ]
        while finished.stat().st_size < size + 40 and all(w.poll() is None for w in writers):
            time.sleep(0.01)
        for writer in writers:
            time.sleep(rng.uniform(0, 0.6))
            if writer.poll() is not None:
                sys.exit(f"a script ended by itself: {writer.args}")
            os.killpg(writer.pid, rng.choice([signal.SIGKILL, signal.SIGTERM, signal.SIGINT]))
            with suppress(subprocess.TimeoutExpired):  # a pool can hang after Ctrl-C
                writer.wait(0.5)
            with suppress(ProcessLookupError):
                os.killpg(writer.pid, signal.SIGKILL)
            writer.wait()
    return set(map(int, finished.read_text().split()))


def main(kills):
    rng, totals = random.Random(0), Counter()
    for done in range(0, kills, KILLS_PER_ARCHIVE):
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder, "archive")
            finished = disturb(root, min(KILLS_PER_ARCHIVE, kills - done), rng)
            runs = da.Archive(root).sql("""
                SELECT any_value(label)::BIGINT AS label, any_value(cut_off) AS cut_off,
                       count(*) AS generations, count(DISTINCT label) AS labels
                FROM runs JOIN iterations USING (run_id) GROUP BY run_id
            """)
        whole = runs[~runs.cut_off]
        totals["finished"] += len(finished)
        totals["cut off"] += len(runs) - len(whole)
        totals["lost"] += len(finished - set(whole.label))
        totals["doubled"] += runs.label.duplicated().sum()
        totals["changed"] += ((whole.generations != GENERATIONS) | (whole.labels != 1)).sum()
    print(
        "| Kills | Finished runs | Kept as cut off | Lost | Doubled | Changed |\n"
        + "|---" * 6
        + "|"
    )
    print(f"| {kills} | {' | '.join(f'{count:,}' for count in totals.values())} |")
    sys.exit(bool(totals["lost"] or totals["doubled"] or totals["changed"]))


if __name__ == "__main__":
    if len(sys.argv) > 2:
        script(*sys.argv[1:])
    else:
        main(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
