# The task that main.go adds, beside the task block with the feature and the reward that it adds.
name: outside
metric: {name: speedup, goal: maximize}
parameters:
  task: {values: [window, block]}
  window: {values: [2, 8]}
  extra_features: {value: height}
  reward: {value: early}
  iterations: {value: 6}
  eval_every: {value: 3}
  builtin_regions: {value: 32}
  held_out_regions: {value: 8}
  shard_steps: {value: 512}
