version: "2"

run:
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - exhaustive
    - gocheckcompilerdirectives
    - gocognit
    - gocritic
    - intrange
    - makezero
    - misspell
    - modernize
    - nilnesserr
    - nolintlint
    - reassign
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    errcheck:
      check-type-assertions: true
      exclude-functions:
        # After Commit these do nothing, and after an error that error is the one to report.
        - (github.com/jackc/pgx/v5.Tx).Rollback
        - (*database/sql.Tx).Rollback
    exhaustive:
      default-signifies-exhaustive: true
    gocognit:
      min-complexity: 30
    govet:
      enable: [nilness, unusedwrite]
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    # Users run vet and staticcheck on what we generate, so it is linted too, but not for style.
    generated: disable
    presets: [std-error-handling]
    rules:
      - path: ((^|/)generated/|\.gen\.go$|/query/)
        linters: [gocognit, gocritic, intrange, modernize, revive, unparam]
      # The runtime's callers are printed, so its dead code shows in generated/, not in the templates.
      - path: (templates/outbox/(events/)?[^/]+\.go$|/query/)
        linters: [unused]
      # The printed code completes this package.
      - path: templates/outbox/events/
        linters: [revive]
      # The examples of moving to a second version go on using the first.
      - text: "PaymentCaptured is deprecated: use payment_captured_v2"
        linters: [staticcheck]
      - path: _test\.go$
        linters: [bodyclose, unparam]

formatters:
  enable: [gofmt, goimports]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
