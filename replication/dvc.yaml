# Started by `make replicate DATA=<folder>`, which first checks the study and copies it to data/anger.
# Each experiment is a stage, so an interrupted run goes on where it stopped. As in ../dvc.yaml, a stage's file in
# data/plan holds its settings and the hashes of the code that it imports.
stages:
  plan:
    cmd: cd .. && python -m replication.plan
    always_changed: true
    outs: [data/plan: {push: false}]

  ingest:
    cmd: cd .. && python -m replication.run ingest
    deps: [data/plan/ingest.json, data/anger]
    outs: [data/ingest: {push: false}]

  experiment:
    foreach: [controls, rong, shapes, alphas, readings, fcnn, deep_paper, deep_widths, deep_strict, deep_strict_narrow]
    do:
      cmd: cd .. && python -m replication.run ${item}
      deps: ["data/plan/${item}.json", data/ingest]
      outs: ["data/results/${item}": {push: false}]

  ledger:
    cmd: cd .. && python -m replication.run ledger
    deps: [data/plan/ledger.json, data/ingest, data/results]
    outs:
      - ledger.csv: {cache: false}
      - figures: {cache: false}
      - data/private: {cache: false}
