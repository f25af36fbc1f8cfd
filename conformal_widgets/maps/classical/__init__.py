"""The methods that the paper's section 2 surveys, behind the ``method=`` of each map."""

from collections.abc import Callable
from typing import Any

from .davis import DAVIS
from .fornberg import FORNBERG
from .schwarz_christoffel import NAME, SCHWARZ_CHRISTOFFEL, annulus_map, strip_map
from .symm import SYMM

DISK_METHODS = (SYMM, FORNBERG, SCHWARZ_CHRISTOFFEL, DAVIS)
METHODS: dict[str, dict[str, Callable[..., Any]]] = {
    "disk": {method.name: method for method in DISK_METHODS},
    "strip": {NAME: strip_map},
    "annulus": {NAME: annulus_map},
}
