"""A cached property that lets tasks on different threads compute theirs at the same time."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import cached_property
from typing import Any, TypeVar

_Value = TypeVar("_Value")


class lazy(cached_property[_Value]):  # noqa: N801
    """Python 3.11's holds one lock for all instances of a class; later versions hold none."""

    def __init__(self, compute: Callable[[Any], _Value]) -> None:
        super().__init__(compute)
        self.lock = nullcontext()
