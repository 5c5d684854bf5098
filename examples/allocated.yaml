# Trains for the cycles that are left after register allocation, on a machine with few registers.
#   slotwise run examples/allocated.yaml
#   slotwise export allocated -o allocated.safetensors
#   slotwise compare REGIONS.jsonl -m dsp2 --allocate --baseline balanced --schedulers policy --model allocated.safetensors
name: allocated
method: grid
metric: {name: allocated_speedup, goal: maximize}
seeds: [1]
parameters:
  reward: {value: allocated}
  actions: {value: wait}     # earliest would hoist every load, with no way to hold it back
  machine: {value: dsp2}
  builtin_regions: {value: 4000}
  held_out_regions: {value: 400}
  decoder_width: {value: 48}
  iterations: {value: 120}
  eval_every: {value: 20}
  batches: {value: 10}
  shards: {value: 2}
  shard_steps: {value: 6144}
  learning_rate: {value: 0.003}
  samples: {value: 12}
  epochs: {value: 1}
  half_life: {value: 50}
  average: {value: 0.99}
  entropy_bonus: {value: 0.01}
