# Trains a model that orders real instructions for Arm, AArch64 and RISC-V. Submitting it needs LLVM 22; workers do not.
#   slotwise run examples/compile.yaml
#   slotwise export compile -o order.safetensors
#   slotwise compile program.ll -o program.s --model order.safetensors
name: compile
method: grid
metric: {name: speedup, goal: maximize}   # the same search with no model, over ours
seeds: [1]
parameters:
  task: {value: compile}
  machine: {value: cortex-m7}
  train_cpus: {value: "cortex-a55, cortex-m7, cortex-m55, sifive-u74"}
  train: {value: builtin}                 # or your own, such as "src/*.c, lib/*.c"
  eval: {value: builtin}

  network: {value: gcn}
  depth: {value: 2}
  width: {value: 16}
  decoder_width: {value: 32}

  algorithm: {value: ppo}
  iterations: {value: 60}
  eval_every: {value: 10}
  batches: {value: 10}
  shards: {value: 1}
  shard_steps: {value: 4096}
  samples: {value: 8}
  epochs: {value: 1}
  lambda: {value: 0.9}
  learning_rate: {value: 0.01}
  half_life: {value: 20}
  average: {value: 0.95}
  entropy_bonus: {value: 0.003}
