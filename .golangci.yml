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
    depguard:
      rules:
        sim:
          list-mode: lax
          files: ["**/sim/**", "!**/task/**", "!$test"]
          allow: [slotwise/sim, slotwise/internal/files, slotwise/internal/bucket]
          deny: [{pkg: slotwise/, desc: "sim depends on no other part"}]
        models:
          list-mode: lax
          files: ["**/models/**", "!**/task/**"]
          allow: [slotwise/models, slotwise/internal/files, slotwise/internal/bucket]
          deny: [{pkg: slotwise/, desc: "models depends on no other part"}]
        worker:
          files: ["**/worker/**", "!$test"]
          deny:
            - {pkg: slotwise/store, desc: "workers hold no database credentials"}
            - {pkg: github.com/jackc/pgx, desc: "workers hold no database credentials"}
        coordinator:
          files: ["**/coordinator/**", "!$test"]
          deny:
            - {pkg: slotwise/models, desc: "the coordinator sees only rounds"}
            - {pkg: slotwise/task, desc: "the coordinator sees only rounds"}
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
