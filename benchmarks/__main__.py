"""`python -m benchmarks [name ...]` runs the named bench_<name>.py modules, or all of them."""

import argparse
from importlib import import_module
from pathlib import Path

import scipy.linalg  # noqa: F401  (its BLAS must be loaded to be limited)
from threadpoolctl import threadpool_limits

known = sorted(p.stem.removeprefix("bench_") for p in Path(__file__).parent.glob("bench_*.py"))

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("names", nargs="*", help="any of: " + ", ".join(known))
    names = parser.parse_args().names or known
    if unknown := set(names) - set(known):
        parser.error(f"no benchmark {', '.join(unknown)}; there are {', '.join(known)}")
    for name in names:
        print(f"## {name}\n", flush=True)
        module = import_module(f"benchmarks.bench_{name}")
        # NumPy's and SciPy's thread pools fight each other, which would slow the peers unfairly.
        # Kernels and other new processes keep the defaults that users have.
        with threadpool_limits(1):
            module.run()
