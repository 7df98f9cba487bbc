version: "2"

run:
  tests: true
  timeout: 10m
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - depguard
    - lll
  exclusions:
    rules:
      # De Morgan's law does not hold for a type parameter that may be a NaN.
      - path: internal/runtime/algorithms/
        text: QF1001
  settings:
    errcheck:
      # A failure to print a message has nowhere to be reported.
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    lll:
      line-length: 120
    # Imports point one way, as docs/internals/architecture.md shows. Each rule lists who may not import a package.
    depguard:
      rules:
        ir:
          files: ["**/internal/{source,sys}/**", "!$test"]
          deny:
            - pkg: github.com/kiln/kiln/internal/ir
            - pkg: github.com/kiln/kiln/internal/launch
        check:
          files: ["**/internal/{source,ir,launch,sys}/**", "!$test"]
          deny: [pkg: github.com/kiln/kiln/internal/check]
        frontend:
          files: ["**/internal/{source,ir,launch,check,compiler,backend,sys,device}/**", "!$test"]
          deny: [pkg: github.com/kiln/kiln/internal/frontend]
        compiler:
          files: ["**/internal/{source,ir,launch,check,sys,runtime,directive,frontend/opencl,backend/x86,backend/arm64}/**", "!$test"]
          deny: [pkg: github.com/kiln/kiln/internal/compiler]
        targets:
          files: ["**/internal/{frontend,compiler/lower,compiler/sanitize}/**", "!$test"]
          deny:
            - pkg: github.com/kiln/kiln/internal/compiler/simd
            - pkg: github.com/kiln/kiln/internal/compiler/simt
            - pkg: github.com/kiln/kiln/internal/compiler/opt
        backend:
          files: ["**/internal/{source,ir,launch,check,frontend,runtime,directive,workbench}/**", "!$test"]
          deny: [pkg: github.com/kiln/kiln/internal/backend]
        instruction-sets:
          files: ["**/internal/{compiler,sys}/**", "!$test"]
          deny: [pkg: github.com/kiln/kiln/internal/backend/]
        sys:
          files: ["**/internal/{source,ir,launch,check,frontend,compiler,backend}/**", "!$test"]
          deny: [pkg: github.com/kiln/kiln/internal/sys]
        device:
          files: ["**/internal/{source,ir,launch,check,frontend,compiler,backend,sys,directive}/**", "!$test"]
          deny: [pkg: github.com/kiln/kiln/internal/device]
        devices:
          files: ["**/internal/runtime/**", "!$test"]
          deny: [pkg: github.com/kiln/kiln/internal/device/]
        runtime:
          files: ["**/internal/{source,ir,launch,check,frontend,compiler,backend,sys,device,directive}/**", "!$test"]
          deny: [pkg: github.com/kiln/kiln/internal/runtime]
        directive:
          files: ["**/internal/{source,ir,launch,check,frontend,compiler,backend,sys,device,runtime,workbench}/**", "!$test"]
          deny: [pkg: github.com/kiln/kiln/internal/directive]
        workbench:
          files: ["**/internal/{source,ir,launch,check,frontend,compiler,backend,sys,device,runtime,directive}/**", "!$test"]
          deny: [pkg: github.com/kiln/kiln/internal/workbench]
        tokens:
          files: ["**/internal/{frontend/opencl/typecheck,frontend/opencl/irgen}/**", "!$test"]
          deny:
            - pkg: github.com/kiln/kiln/internal/frontend/preprocess
            - pkg: github.com/kiln/kiln/internal/frontend/opencl/parser
        testkit:
          files: ["!**/internal/testkit/**", "!**/tools/**", "!$test"]
          deny: [pkg: github.com/kiln/kiln/internal/testkit]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable:
    - gofmt
