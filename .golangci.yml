version: "2"
run:
  build-tags: [external, pebblegozstd]
  allow-parallel-runners: true
linters:
  default: standard
  enable: [misspell, unconvert, wastedassign]
