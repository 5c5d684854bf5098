"""Prints how many steps a second `slotwise env` serves, to clients with several sizes of batch.

    python speed.py [PATH_OF_SLOTWISE [ARGS...]]
"""

import sys
import time

import numpy as np

from slotwise_gym import SKIP, Client

SECONDS = 2


def measure(client: Client, slots: int) -> float:
    """Takes random actions, and starts a random item in each slot whose episode has ended."""
    random = np.random.default_rng(1)
    counts = client.reset(random.integers(len(client.items), size=slots))["count"]
    steps, started = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - started) < SECONDS:
        is_open = counts > 0
        actions = np.where(is_open, random.integers(np.maximum(counts, 1)), SKIP)
        items = np.where(is_open, SKIP, random.integers(len(client.items), size=slots))
        counts = client.step(actions, reset=items)["count"]
        steps += int(is_open.sum())
    return steps / elapsed


if __name__ == "__main__":
    with Client(*sys.argv[2:], program=sys.argv[1] if len(sys.argv) > 1 else "slotwise") as served:
        served.reset(np.arange(len(served.items)))  # each item is prepared at its first reset
        for size in (1, 16, 64, 256):
            print(f"{size:5} slots: {measure(served, size):9,.0f} steps/s")
