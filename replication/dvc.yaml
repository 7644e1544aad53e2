# Started by `make replicate DATA=<folder>`, which first checks the study and copies it to data/anger.
# Each experiment is a stage, so an interrupted run goes on where it stopped.
stages:
  experiment:
    foreach: [controls, rong, shapes, alphas, readings, fcnn]
    do:
      cmd: cd .. && python -m replication.run ${item}
      params:
        - rong
        - jiang.fcnn_folds
        - ../params.yaml: [seed, ingest, strict, clean, normalize, reshape, cv, lstm, bdr, fcnn, prune, run.device]
      deps: &code
        - data/anger
        - bench.py
        - fetch.py
        - jiang.py
        - published.py
        - rong.py
        - run.py
        - ../stages/common.py
        - ../stages/fitting.py
        - ../src/veracity/errors.py
        - ../src/veracity/fingerprint.py
        - ../src/veracity/sections.py
        - ../src/veracity/study
        - ../src/veracity/signals
        - ../src/veracity/networks
        - ../src/veracity/kernels
        - ../src/veracity/training
        - ../src/veracity/models
        - ../src/veracity/evaluation
        - ../src/veracity/pruning
      outs:
        - data/results/${item}

  deep:
    foreach: [paper, widths, strict, strict_narrow]
    do:
      cmd: cd .. && python -m replication.run deep_${item}
      params:
        - jiang.deep_splits
        - jiang.deep_widths
        - ../params.yaml: [seed, ingest, strict, clean, normalize, cv, deep_lstm, prune.probe_steps, run.device]
      deps: *code
      outs:
        - data/results/deep_${item}

  ledger:
    cmd: cd .. && python -m replication.ledger
    params:
      - ../params.yaml: [ingest]
    deps:
      - data/anger
      - data/results
      - bench.py
      - claims.py
      - fetch.py
      - figures.py
      - jiang.py
      - jiang_ledger.py
      - ledger.py
      - published.py
      - rong.py
      - rong_ledger.py
      - run.py
      - ../stages/common.py
      - ../stages/fitting.py
      - ../src/veracity
    outs:
      - ledger.csv: {cache: false}
      - figures: {cache: false}
      - data/private: {cache: false}
