"""Trains a linear scheduling policy by REINFORCE, and prints its schedules for `slotwise compare --schedules`.

    python train.py test.jsonl > mine.jsonl
    slotwise compare --schedules mine.jsonl test.jsonl
"""

from __future__ import annotations

import argparse
import json
import sys
import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from slotwise_gym import SKIP, Array, Client

REGIONS = 32  # in one update
SAMPLES = 8  # episodes of each region, whose mean reward is their baseline
LEARNING_RATE = 0.2


@dataclass
class Rollout:
    results: list[dict[str, Any]]  # by slot
    scores: Array  # by slot: the gradient of the episode's log-probability
    steps: int


def play(client: Client, items: Array, weights: Array, random: np.random.Generator | None) -> Rollout:
    """Plays the items side by side, greedily if random is None. A logit is features times weights."""
    batch = client.reset(items)
    results = list(batch.results)
    scores = np.zeros((len(items), len(weights)), np.float32)
    steps = 0
    while len(slots := np.flatnonzero(batch["count"])):
        counts, features = batch["count"][slots], batch["candidate"]
        starts = np.cumsum(counts) - counts
        is_candidate = np.arange(counts.max()) < counts[:, None]
        logits = np.full(is_candidate.shape, -np.inf, np.float32)
        logits[is_candidate] = features @ weights
        if random is None:
            chosen = logits.argmax(axis=1)
        else:
            chosen = (logits + random.gumbel(size=logits.shape)).argmax(axis=1)
            odds = np.exp(logits - logits.max(axis=1, keepdims=True))
            chances = (odds / odds.sum(axis=1, keepdims=True))[is_candidate]
            scores[slots] += features[starts + chosen] - np.add.reduceat(features * chances[:, None], starts)
        actions = np.full(len(items), SKIP)
        actions[slots] = chosen
        batch = client.step(actions)
        results += batch.results
        steps += len(slots)
    return Rollout(sorted(results, key=lambda result: result["slot"]), scores, steps)


def train(client: Client, updates: int, seed: int) -> Array:
    """Climbs the gradient of the cycles saved against critical-path, from zero weights, by Adam."""
    random = np.random.default_rng(seed)
    weights = np.zeros(len(client.features["candidate"]), np.float32)
    mean, variance = np.zeros_like(weights), np.zeros_like(weights)
    for update in range(1, updates + 1):
        started = time.perf_counter()
        items = np.repeat(random.integers(len(client.items), size=REGIONS), SAMPLES)
        rollout = play(client, items, weights, random)
        rewards = np.array([result["reward"] for result in rollout.results], np.float32).reshape(REGIONS, SAMPLES)
        advantages = (rewards - rewards.mean(axis=1, keepdims=True)) / (rewards.std(axis=1, keepdims=True) + 0.5)
        gradient = advantages.ravel() @ rollout.scores
        mean += 0.1 * (gradient - mean)
        variance += 0.01 * (gradient**2 - variance)
        weights += LEARNING_RATE * mean / (1 - 0.9**update) / (np.sqrt(variance / (1 - 0.99**update)) + 1e-6)
        speed = rollout.steps / (time.perf_counter() - started)
        print(f"update {update}: {rewards.mean():+.2f} cycles saved a region, {speed:,.0f} steps/s", file=sys.stderr)
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("test", help="the regions to schedule")
    parser.add_argument("--train", default="builtin", help="the regions to learn from")
    parser.add_argument("--machine", default="dsp4")
    parser.add_argument("--updates", type=int, default=60)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--program", default="slotwise", help="the path of slotwise")
    args = parser.parse_args()
    with Client("--machine", args.machine, args.test, program=args.program) as test:
        with Client("--machine", args.machine, args.train, program=args.program) as client:
            weights = train(client, args.updates, args.seed)
        for result in play(test, np.arange(len(test.items)), weights, None).results:
            print(json.dumps(result))


if __name__ == "__main__":
    main()
