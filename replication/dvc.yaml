# Started by `make replicate`, which first puts the study in data/anger and checks it.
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
    foreach: [controls, rong, shapes, alphas, readings, fcnn, features, deep_paper, deep_strict, deep_strict_narrow]
    do:
      cmd: cd .. && python -m replication.run ${item}
      deps: ["data/plan/${item}.json", data/ingest]
      outs: ["data/results/${item}": {push: false}]

  width_examples:
    cmd: cd .. && python -m replication.run width_examples
    deps: [data/plan/width_examples.json, data/ingest]
    outs: [data/width_examples: {push: false}]

  # Jiang's Figure 8, the slowest by far. Its plan names only the code that trains, and its table is in git, so a
  # clone skips it too. Finished fits wait in data/width_fits, which is no output because DVC would empty it.
  widths:
    cmd: cd .. && python -m replication.run widths
    deps: [data/plan/widths.json, data/width_examples]
    outs: [widths.csv: {cache: false}]

  ledger:
    cmd: cd .. && python -m replication.run ledger
    deps: [data/plan/ledger.json, data/ingest, data/results, widths.csv]
    outs:
      - ledger.csv: {cache: false}
      - figures: {cache: false}
      - data/private: {cache: false}
