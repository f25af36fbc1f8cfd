"""Measuring and reporting, for all benchmarks."""

import subprocess
import sys
import time

PEAK = "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"  # in kB, on Linux


def best(fn, repeat=3):
    """The shortest of `repeat` runs, in seconds."""
    times = []
    for _ in range(repeat):
        start = time.perf_counter()
        fn()
        times.append(time.perf_counter() - start)
    return min(times)


def peak_mb(code):
    """Peak resident memory of a fresh Python process that runs `code` (Linux)."""
    done = subprocess.run(
        [sys.executable, "-c", code + "\n" + PEAK], check=True, stdout=subprocess.PIPE, text=True
    )
    return int(done.stdout.split()[-1]) / 1024


def table(header, rows):
    """Print a Markdown table. Floats get three digits."""

    def cell(value):
        if not isinstance(value, float):
            return str(value)
        return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"

    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(cell, row)) + " |")
    print(flush=True)
