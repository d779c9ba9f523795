version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - revive
    - unconvert
    - unparam

  settings:
    # Imports run one way. Tests may import anything.
    depguard:
      rules:
        schema:
          files: ["${base-path}/schema/**", "!$test"]
          list-mode: lax
          allow: [backwake/schema]
          deny:
            - { pkg: backwake/, desc: schema imports nothing of ours }
        parsers:
          files: ["${base-path}/parsers/**", "!$test"]
          list-mode: lax
          allow: [backwake/schema, backwake/parsers]
          deny:
            - { pkg: backwake/, desc: parsers import only schema }
        correlate:
          files: ["${base-path}/correlate/**", "!$test"]
          list-mode: lax
          allow: [backwake/schema, backwake/correlate]
          deny:
            - { pkg: backwake/, desc: correlate imports only schema }
        queries:
          files: ["${base-path}/queries/**", "!$test"]
          list-mode: lax
          allow: [backwake/schema, backwake/queries]
          deny:
            - { pkg: backwake/, desc: queries imports only schema }
        ingest:
          files: ["${base-path}/ingest/**", "!$test"]
          list-mode: lax
          allow: [backwake/schema, backwake/parsers, backwake/ingest]
          deny:
            - { pkg: backwake/, desc: ingest imports only schema and parsers }
        pure:
          files: ["${base-path}/parsers/**", "${base-path}/correlate/**", "!$test"]
          list-mode: lax
          deny:
            - { pkg: os, desc: parsers and correlators do no I/O }
            - { pkg: syscall, desc: parsers and correlators do no I/O }
            - { pkg: net$, desc: parsers and correlators do no I/O }
            - { pkg: net/http, desc: parsers and correlators do no I/O }
            - { pkg: database/sql, desc: only queries and the store reach the database }
            - { pkg: github.com/ClickHouse, desc: only queries and the store reach the database }
            - { pkg: github.com/segmentio/kafka-go, desc: only ingest reaches Kafka }
            - { pkg: github.com/twmb/franz-go, desc: only ingest reaches Kafka }
            - { pkg: github.com/urfave/cli, desc: only cmd reads flags }

    revive:
      rules:
        - name: context-as-argument
          arguments: [{ allow-types-before: "*testing.T,*testing.B,testing.TB" }]
        - name: context-keys-type
        - name: dot-imports
        - name: error-naming
        - name: error-return
        - name: errorf
        - name: exported
          arguments: [disable-stuttering-check]
        - name: increment-decrement
        - name: indent-error-flow
        - name: package-comments
        - name: range
        - name: receiver-naming
        - name: superfluous-else
        - name: time-naming
        - name: unexported-return
        - name: unreachable-code
        - name: var-declaration
        - name: var-naming
          arguments: [[], [], [{ skip-package-name-checks: true }]]

  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [backwake]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

run:
  allow-parallel-runners: true
