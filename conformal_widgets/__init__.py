"""Conformal maps of drawn, traced and exact outlines, and Jupyter widgets to explore them."""

from importlib import import_module
from typing import Any

_PARTS = ("geometry", "maps", "imaging", "faces", "io", "widgets")


def __getattr__(name: str) -> Any:
    for part in _PARTS:
        try:
            module = import_module(f"{__name__}.{part}")
        except ImportError:
            continue
        if name in getattr(module, "__all__", ()):
            return getattr(module, name)
    if name == "datasets":
        return import_module(f"{__name__}.datasets")
    raise AttributeError(name)
