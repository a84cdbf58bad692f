"""The guard that keeps our own tensor work on one thread."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

ALL_THREADS = torch.get_num_threads()


@contextmanager
def threads(count: int) -> Iterator[None]:
    """Our tensors are small: more threads than one only spin, and vary the sums by machine."""
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)
