"""Writes Optuna's fANOVA importances for the functions in importance_test.go.

    python3 optuna_fanova.py > optuna_fanova.json
"""

import json
import math
from collections.abc import Callable, Iterator

import optuna

TRIALS = 300


def uniforms() -> Iterator[float]:
    """Park and Miller's generator, which the Go test repeats."""
    state = 12345
    while True:
        state = state * 48271 % 2147483647
        yield state / 2147483647


def ishigami(u: list[float]) -> float:
    x = [math.pi * (2 * v - 1) for v in u]
    return math.sin(x[0]) + 7 * math.sin(x[1]) ** 2 + 0.1 * x[2] ** 4 * math.sin(x[0])


def friedman(u: list[float]) -> float:
    return 10 * math.sin(math.pi * u[0] * u[1]) + 20 * (u[2] - 0.5) ** 2 + 10 * u[3] + 5 * u[4]


def sobol_g(u: list[float]) -> float:
    return math.prod((abs(4 * v - 2) + a) / (1 + a) for v, a in zip(u, [0, 1, 4.5]))


def branin(u: list[float]) -> float:
    x, y = 15 * u[0] - 5, 15 * u[1]
    bowl = y - 5.1 * x**2 / (4 * math.pi**2) + 5 * x / math.pi - 6
    return bowl**2 + 10 * (1 - 1 / (8 * math.pi)) * math.cos(x) + 10


def ellipsoid(u: list[float]) -> float:
    return sum(2**i * (v - 0.3) ** 2 for i, v in enumerate(u[:4]))


def importances(function: Callable[[list[float]], float], inputs: int) -> list[float]:
    names = [f"x{i}" for i in range(inputs + 1)]  # the last has no effect
    space = {name: optuna.distributions.FloatDistribution(0, 1) for name in names}
    study = optuna.create_study()
    draws = uniforms()
    for _ in range(TRIALS):
        u = [next(draws) for _ in names]
        study.add_trial(optuna.trial.create_trial(params=dict(zip(names, u)), distributions=space, value=function(u)))
    evaluator = optuna.importance.FanovaImportanceEvaluator(seed=1)
    found = optuna.importance.get_param_importances(study, evaluator=evaluator)
    return [round(float(found[name]), 4) for name in names]


FUNCTIONS = [(ishigami, 3), (friedman, 5), (sobol_g, 3), (branin, 2), (ellipsoid, 4)]
results = {function.__name__: importances(function, inputs) for function, inputs in FUNCTIONS}
print(json.dumps({"optuna": optuna.__version__, "trials": TRIALS, "importances": results}))
