version: "2"
linters:
  enable: [copyloopvar, errorlint, misspell, nolintlint, revive, unconvert, unparam, wastedassign]
  exclusions:
    presets: [std-error-handling] # Closing what was only read, and printing.
formatters:
  enable: [gofmt]
