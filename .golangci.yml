version: "2"
linters:
  enable: [copyloopvar, errorlint, misspell, nolintlint, revive, unconvert, unparam, wastedassign]
  exclusions:
    presets: [std-error-handling] # Closing what was only read, and printing.
    rules:
      - text: "receiver-naming" # A method that only the top block has says so by its receiver's name.
        path: ^stacks/
      - text: "QF1008" # A cell and its inputs both have a Source.
        path: ^pipelines/recipe/
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
