version: "2"
run:
  build-tags: [external]
  allow-parallel-runners: true
linters:
  default: standard
  enable: [misspell, unconvert, wastedassign]
