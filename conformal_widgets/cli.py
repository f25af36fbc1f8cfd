"""The `conformal-widgets` command: copy the lessons to a folder, and open JupyterLab there."""

import argparse
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

FIRST_LESSON = "01_tour.ipynb"


def lessons() -> list[Path]:
    """The lessons: inside the package once installed, and beside it in a checkout."""
    package = Path(__file__).parent
    installed = sorted(package.glob("lessons/*.ipynb"))
    return installed or sorted(package.parent.glob("notebooks/*.ipynb"))


def copy_lessons(folder: Path) -> list[str]:
    """Copy each lesson that `folder` lacks. Returns the names of those there that differ."""
    folder.mkdir(parents=True, exist_ok=True)
    kept = []
    for lesson in lessons():
        copy = folder / lesson.name
        if not os.path.lexists(copy):
            shutil.copyfile(lesson, copy)
        elif not copy.is_file() or copy.read_bytes() != lesson.read_bytes():
            kept.append(lesson.name)
    return kept


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="conformal-widgets",
        description="Copy the lessons to a folder, never over edited ones, and open JupyterLab.",
        epilog="Other options go to JupyterLab, written as --port=8890 or --no-browser.",
        allow_abbrev=False,
    )
    parser.add_argument("folder", nargs="?", type=Path, default=Path("conformal-lessons"))
    parser.add_argument("--copy-only", action="store_true", help="do not start JupyterLab")
    args, others = parser.parse_known_args(argv)
    if args.folder.name.isdigit() and others and "=" not in others[-1]:
        parser.error(f"write {others[-1]}={args.folder}, with an equals sign")
    try:
        kept = copy_lessons(args.folder)
    except OSError as error:
        parser.error(f"cannot copy the lessons to {args.folder}: {error.strerror}")
    print(f"The lessons are in {args.folder.resolve()}", flush=True)
    if kept:
        print(
            f"Kept your versions of {', '.join(kept)}. Rename one to get a fresh copy.", flush=True
        )
    if args.copy_only:
        return 0
    if not find_spec("jupyterlab"):
        print("JupyterLab is missing. Install it with: pip install jupyterlab", file=sys.stderr)
        return 1

    # Jupyter refuses root by default, which is who a fresh container runs as.
    as_root = ["--allow-root"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [sys.executable, "-m", "jupyterlab", *as_root, *others]
    command.append(f"--LabApp.default_url=/lab/tree/{FIRST_LESSON}")
    os.chdir(args.folder)
    if os.name == "nt":  # there, exec would hand the console back while JupyterLab still runs
        return subprocess.call(command)
    os.execv(sys.executable, command)
