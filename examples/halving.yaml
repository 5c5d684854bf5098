# Tries 30 configurations, and trains only the promising ones to the end:
#   slotwise run examples/halving.yaml
name: halving
method: random
metric: {name: speedup, goal: maximize}
seeds: [1, 2, 3]
run_cap: 30
early_terminate: {type: halving, min_iter: 4, eta: 3}
parameters:
  network: {values: [gcn, gat, split-gat]}
  algorithm: {values: [ppo, self-labelling]}
  learning_rate: {distribution: log_uniform_values, min: 1e-4, max: 3e-2}
  entropy_bonus: {distribution: log_uniform_values, min: 1e-3, max: 0.1}
  machine: {value: dsp2}
  shard_steps: {value: 4096}
  test: {value: builtin}
  iterations: {value: 36}
  eval_every: {value: 12}
