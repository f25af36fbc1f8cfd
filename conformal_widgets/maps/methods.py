"""Finding one of the paper's surveyed methods by name. They load only when asked for."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def classical(target: str, method: str) -> Callable[..., Any]:
    """The solver that ``maps.classical.METHODS[target]`` lists under `method`."""
    known = import_module(".classical", __package__).METHODS[target]
    if method not in known:
        names = ", ".join(map(repr, ["szego", *known]))
        raise ValueError(f"{target}_map has no method {method!r}. Choose from {names}.")
    return known[method]
