version: "2"

linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - misspell
    - nolintlint
    - unconvert
    - usestdlibvars
    - wastedassign
  exclusions:
    presets: [std-error-handling]
    paths: [node_modules]
  settings:
    # Imports point one way: cmd → internal → pairing → cloudvar, heartbeat. Anyone may import clients/wire.
    depguard:
      rules:
        leaves:
          files: ["**/clients/wire/*.go", "**/cloudvar/*.go", "**/heartbeat/*.go", "!$test"]
          list-mode: lax
          allow: [github.com/duovar/duovar/clients/wire]
          deny:
            - pkg: github.com/duovar/duovar
              desc: a leaf imports only clients/wire
        pairing:
          files: ["**/pairing/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/duovar/duovar/clients/wire
            - github.com/duovar/duovar/cloudvar
            - github.com/duovar/duovar/heartbeat
          deny:
            - pkg: github.com/duovar/duovar
              desc: the rules import only the leaves
        pure:
          files:
            - "**/cloudvar/*.go"
            - "**/heartbeat/*.go"
            - "**/pairing/*.go"
            - "**/internal/gateway/*.go"
            - "**/internal/owner/*.go"
            - "**/internal/relay/*.go"
            - "!$test"
          deny:
            - {pkg: os, desc: this package does no I/O}
            - {pkg: net$, desc: this package does no I/O}
            - {pkg: net/http, desc: this package does no I/O}
            - {pkg: github.com/nats-io, desc: this package does no I/O}
        client:
          files: ["**/clients/go/**.go", "!$test"]
          list-mode: lax
          allow: [github.com/duovar/duovar/clients/]
          deny:
            - pkg: github.com/duovar/duovar
              desc: the Go client imports no server package
        internal:
          files: ["**/internal/**.go", "!$test"]
          deny:
            - pkg: github.com/duovar/duovar/duovartest
              desc: duovartest is for tests

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
