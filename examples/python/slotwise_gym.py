"""slotwise's environments in Python: a batching client, and a Gymnasium environment on top of it."""

from __future__ import annotations

import json
import math
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

SKIP = -1
"""In place of an action or an item, leaves a slot as it is."""

Array = NDArray[Any]


@dataclass(frozen=True)
class Batch:
    """The open decisions of all slots. A slot's candidates follow those of the slot before it."""

    arrays: dict[str, Array]
    results: list[dict[str, Any]]  # of the episodes that have just ended

    def __getitem__(self, name: str) -> Array:
        return self.arrays[name]


class Client:
    """Runs `slotwise env ARGS...`, and plays one episode in each of any number of slots."""

    def __init__(self, *args: str, program: str = "slotwise") -> None:
        command = [program, "env", "--binary", *args]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, pipesize=1 << 20)
        assert self._process.stdin and self._process.stdout
        self._requests, self._replies = self._process.stdin, self._process.stdout
        hello = self._read_line()
        if hello["protocol"] != 1:
            self.close()
            raise RuntimeError(f"this client knows protocol 1, and slotwise speaks {hello['protocol']}")
        self.items: list[str] = hello["items"]
        self.features: dict[str, list[str]] = {
            row: [feature["name"] for feature in features] for row, features in hello["features"].items()
        }

    def reset(self, items: Sequence[int] | Array) -> Batch:
        """Starts an episode of each item, in as many slots."""
        return self._ask({"reset": np.asarray(items).tolist()})

    def step(self, actions: Sequence[int] | Array, reset: Sequence[int] | Array | None = None) -> Batch:
        """Takes a candidate in each slot, or SKIP where the episode has ended, and then starts any new items."""
        request = {"step": np.asarray(actions).tolist()}
        if reset is not None:
            request["reset"] = np.asarray(reset).tolist()
        return self._ask(request)

    def graph(self, slot: int) -> dict[str, Array]:
        """Returns the `node` features, and each `edge` as (from, to, type)."""
        return self._ask({"graph": slot}).arrays

    def close(self) -> None:
        self._requests.close()
        self._replies.close()
        self._process.wait()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _read_line(self) -> dict[str, Any]:
        line = self._replies.readline()
        if not line:
            raise RuntimeError(f"slotwise env ended with status {self._process.wait()}")
        reply: dict[str, Any] = json.loads(line)
        if "error" in reply:
            raise ValueError(reply["error"])
        return reply

    def _ask(self, request: dict[str, Any]) -> Batch:
        self._requests.write(json.dumps(request).encode() + b"\n")
        self._requests.flush()
        reply = self._read_line()
        arrays = {}
        for array in reply["arrays"]:
            dtype = np.dtype(array["type"]).newbyteorder("<")
            data = self._replies.read(dtype.itemsize * math.prod(array["shape"]))
            arrays[array["name"]] = np.frombuffer(data, dtype).reshape(array["shape"])
        return Batch(arrays, reply.get("results", []))


class SlotwiseEnv(gymnasium.Env[dict[str, Array], int]):
    """One episode at a time, with the candidates padded to a fixed number and an `action_mask`.

    The reward comes with the last step, whose info holds the result. An action that the mask
    forbids counts as candidate 0, and sets `invalid_action` in the info.
    """

    def __init__(self, *args: str, program: str = "slotwise", max_candidates: int = 64) -> None:
        self.client = Client(*args, program=program)
        self._max_candidates = max_candidates
        self._count = 0
        columns = {row: len(names) for row, names in self.client.features.items()}
        self.action_space = gymnasium.spaces.Discrete(max_candidates)
        self.observation_space = gymnasium.spaces.Dict(
            {
                "candidate": gymnasium.spaces.Box(-np.inf, np.inf, (max_candidates, columns["candidate"])),
                "global": gymnasium.spaces.Box(-np.inf, np.inf, (columns["global"],)),
                "action_mask": gymnasium.spaces.MultiBinary(max_candidates),
            }
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Array], dict[str, Any]]:
        """Starts a random item, or the one that options["item"] numbers."""
        super().reset(seed=seed)
        item = options["item"] if options else self.np_random.integers(len(self.client.items))
        self._batch = self.client.reset([item])
        return self._observe(), {"name": self.client.items[item]}

    def step(self, action: int) -> tuple[dict[str, Array], float, bool, bool, dict[str, Any]]:
        is_valid = 0 <= action < max(self._count, 1)
        if self._count:  # else the episode had no decision, and ended as it began
            self._batch = self.client.step([action if is_valid else 0])
        result = self._batch.results[0] if self._batch.results else {}
        info = {**result, "invalid_action": not is_valid}
        return self._observe(), float(result.get("reward", 0)), bool(result), False, info

    def close(self) -> None:
        self.client.close()

    def _observe(self) -> dict[str, Array]:
        self._count = int(self._batch["count"][0])
        if self._count > self._max_candidates:
            raise ValueError(f"a decision has {self._count} candidates; raise max_candidates")
        return {
            "candidate": np.pad(self._batch["candidate"], ((0, self._max_candidates - self._count), (0, 0))),
            "global": self._batch["global"][0].copy(),
            "action_mask": (np.arange(self._max_candidates) < max(self._count, 1)).astype(np.int8),
        }
