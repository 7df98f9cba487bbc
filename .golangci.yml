version: "2"

run:
  tests: true
  timeout: 10m
  allow-parallel-runners: true

linters:
  default: standard
  settings:
    errcheck:
      # A failure to print a message has nowhere to be reported.
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable:
    - gofmt
