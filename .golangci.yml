version: "2"
run:
  allow-serial-runners: true
linters:
  default: standard
  enable: [depguard, errorlint, misspell, nolintlint, revive, unconvert]
  exclusions:
    presets: [std-error-handling]
  settings:
    misspell:
      mode: restricted
    depguard: # the floors that docs/architecture.md shows
      rules:
        plumbing:
          list-mode: lax
          files:
            - "${config-path}/internal/**"
            - "!${config-path}/internal/local/**"
            - "!${config-path}/internal/*test/**"
            - "!$test"
          allow: [slotwise/internal]
          deny:
            - {pkg: slotwise/, desc: "plumbing knows nothing of scheduling"}
        local:
          list-mode: lax
          files:
            - "${config-path}/internal/local/**"
            - "!$test"
          allow: [slotwise/internal, slotwise/coordinator, slotwise/store, slotwise/worker]
          deny:
            - {pkg: slotwise/, desc: "it only joins a coordinator to a worker"}
        sim:
          list-mode: lax
          files:
            - "${config-path}/sim/**"
            - "!$test"
          allow: [slotwise/sim, slotwise/internal/files, slotwise/internal/bucket]
          deny:
            - {pkg: slotwise/, desc: "sim depends on no other part"}
        models:
          list-mode: lax
          files:
            - "${config-path}/models/**"
            - "!$test"
          allow: [slotwise/models, slotwise/internal/files]
          deny:
            - {pkg: slotwise/, desc: "models depends on no other part"}
        schema:
          list-mode: lax
          files:
            - "${config-path}/schema/**"
            - "!$test"
          allow: [slotwise/schema, slotwise/internal/files]
          deny:
            - {pkg: slotwise/, desc: "schema depends on no other part"}
        llvm:
          list-mode: lax
          files:
            - "${config-path}/llvm/**"
            - "!$test"
          allow: [slotwise/llvm, slotwise/sim, slotwise/models, slotwise/internal/files, slotwise/internal/bucket]
          deny:
            - {pkg: slotwise/, desc: "llvm knows no task and no runner"}
        verify:
          list-mode: lax
          files:
            - "${config-path}/llvm/verify/**"
            - "!$test"
          allow: [slotwise/llvm/ir, slotwise/llvm/mir, slotwise/llvm/target, slotwise/llvm/hexagon/isa]
          deny:
            - {pkg: slotwise/, desc: "the validator shares only parsers and LLVM's tables with the optimisers"}
        task:
          list-mode: lax
          files:
            - "${config-path}/task/*.go"
            - "!$test"
          allow: [slotwise/schema, slotwise/sim, slotwise/models, slotwise/internal/files, slotwise/internal/paired]
          deny:
            - {pkg: slotwise/, desc: "package task knows no particular task"}
        agent:
          list-mode: lax
          files:
            - "${config-path}/task/*/agent/**"
            - "!$test"
          allow: [slotwise/task$, slotwise/sim, slotwise/models, slotwise/internal/files]
          deny:
            - {pkg: slotwise/, desc: "the agent lies below schedule"}
        schedule:
          list-mode: lax
          files:
            - "${config-path}/schedule/**"
            - "!$test"
          allow: [slotwise/task/block/agent, slotwise/task/modulo/agent, slotwise/sim, slotwise/models, slotwise/internal/files, slotwise/internal/paired]
          deny:
            - {pkg: slotwise/, desc: "schedule lies below the tasks"}
        tasks:
          list-mode: lax
          files:
            - "${config-path}/task/*/**"
            - "!$test"
          allow: [slotwise/task, slotwise/schedule, slotwise/schema, slotwise/sim, slotwise/models, slotwise/llvm, slotwise/examples, slotwise/internal/files, slotwise/internal/randomc]
          deny:
            - {pkg: slotwise/, desc: "a task knows nothing of the runner"}
        services:
          list-mode: lax
          files:
            - "${config-path}/queue/**"
            - "${config-path}/store/**"
            - "!$test"
          allow: [slotwise/schema, slotwise/internal/files]
          deny:
            - {pkg: slotwise/, desc: "they only carry what schema defines"}
        worker:
          list-mode: lax
          files:
            - "${config-path}/worker/**"
            - "!$test"
          allow: [slotwise/queue, slotwise/schema]
          deny:
            - {pkg: slotwise/, desc: "a worker is handed its Do, and has no database"}
            - {pkg: github.com/jackc/pgx, desc: "workers hold no database credentials"}
        coordinator:
          list-mode: lax
          files:
            - "${config-path}/coordinator/**"
            - "!$test"
          allow: [slotwise/coordinator, slotwise/queue, slotwise/schema, slotwise/store]
          deny:
            - {pkg: slotwise/, desc: "the coordinator sees only rounds"}
        report:
          list-mode: lax
          files:
            - "${config-path}/report/**"
            - "!$test"
          allow: [slotwise/report, slotwise/coordinator/search, slotwise/schema, slotwise/store, slotwise/task$, slotwise/sim/view, slotwise/internal/files, slotwise/internal/paired]
          deny:
            - {pkg: slotwise/, desc: "report knows no particular task"}
        main:
          list-mode: lax
          files:
            - "${config-path}/cmd/**"
            - "!$test"
          allow: [slotwise/cli]
          deny:
            - {pkg: slotwise/, desc: "main is nothing but a call of cli"}
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
