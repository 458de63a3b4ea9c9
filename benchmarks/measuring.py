"""Timing a command as a user meets it: start-up included, with the memory of all its processes."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    seconds: float
    largest_process_gb: float
    all_processes_gb: float

    def __str__(self):
        return f"{self.seconds:.1f} s | {self.largest_process_gb:.2f} | {self.all_processes_gb:.2f}"


def measure(*words):
    """Run `python WORDS`. Memory is the peak resident size, sampled 20 times a second."""
    largest = total = 0
    with tempfile.TemporaryFile() as errors:
        started = time.perf_counter()
        command = [sys.executable, *map(str, words)]
        process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=errors)
        while process.poll() is None:
            with suppress(psutil.Error):
                sizes = [p.memory_info().rss for p in (process, *process.children(recursive=True))]
                largest, total = max(largest, *sizes), max(total, sum(sizes))
                process.wait(0.05)
        seconds = time.perf_counter() - started
        if process.returncode:
            errors.seek(0)
            raise RuntimeError(f"{command} failed: {errors.read().decode()[-2000:]}")
    return Cost(seconds, largest / 1e9, total / 1e9)


def dredes(*words):
    return measure("-m", "dredes_analysis", *words)


def run_study(*words):
    return measure("-m", "runner", *words)


def print_header(*columns):
    print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|", flush=True)
