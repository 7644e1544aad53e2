# DVC does not follow imports, so each stage lists its code; tests/pipeline checks the lists.
#
# A stage that fits a model of the user's choice must depend on that model's sections of params.yaml
# and no others. DVC has one way to look something up by a parameter's value: a stage reads its
# `vars` from its `wdir`. So these stages start in stages/models/<model>, whose reads.yaml names
# the two sections (or the one, twice), and reach everything else through ${root}.
vars:
  - root: ../../..

stages:
  demo:
    cmd: python -m stages.demo
    params: [demo]
    deps:
      - stages/__init__.py
      - stages/common.py
      - stages/demo.py
      - src/veracity/errors.py
      - src/veracity/sections.py
      - src/veracity/study/demo.py
      - src/veracity/study/simulate.py
      - src/veracity/study/trials.py
    outs: [data/demo]

  ingest:
    cmd: python -m stages.ingest
    params: [data, ingest]
    deps:
      - ${data.dir}
      - stages/__init__.py
      - stages/common.py
      - stages/ingest.py
      - src/veracity/errors.py
      - src/veracity/sections.py
      - src/veracity/study
    outs: [data/ingest]

  clean:
    cmd: python -m stages.clean
    params: [strict, clean]
    deps:
      - data/ingest
      - stages/__init__.py
      - stages/common.py
      - stages/clean.py
      - src/veracity/errors.py
      - src/veracity/sections.py
      - src/veracity/signals
      - src/veracity/study/store.py
      - src/veracity/study/trials.py
    outs: [data/clean]

  normalize:
    cmd: python -m stages.normalize
    params: [ingest, normalize]
    deps:
      - data/clean
      - stages/__init__.py
      - stages/common.py
      - stages/normalize.py
      - src/veracity/errors.py
      - src/veracity/sections.py
      - src/veracity/signals
      - src/veracity/study/trials.py
    outs: [data/normalize]

  reshape:
    cmd: python -m stages.reshape
    params: [reshape]
    deps:
      - data/ingest
      - data/normalize
      - stages/__init__.py
      - stages/common.py
      - stages/reshape.py
      - src/veracity/errors.py
      - src/veracity/sections.py
      - src/veracity/signals
      - src/veracity/study/store.py
      - src/veracity/study/trials.py
    outs: [data/reshape]

  train_cv:
    foreach: ${models}
    do:
      wdir: stages/models/${item}
      vars: [reads.yaml]
      cmd: cd ${root} && python -m stages.train_cv ${item}
      params:
        - ${root}/params.yaml: [seed, cv, run.device, "${sections[0]}", "${sections[1]}"]
      deps:
        - ${root}/data/reshape
        - ${root}/stages/__init__.py
        - ${root}/stages/common.py
        - ${root}/stages/fitting.py
        - ${root}/stages/train_cv.py
        - ${root}/src/veracity/errors.py
        - ${root}/src/veracity/fingerprint.py
        - ${root}/src/veracity/sections.py
        - ${root}/src/veracity/signals
        - ${root}/src/veracity/networks
        - ${root}/src/veracity/kernels
        - ${root}/src/veracity/training
        - ${root}/src/veracity/models
        - ${root}/src/veracity/evaluation
      outs:
        - ${root}/data/results/train_cv/${item}

  prune_sweep:
    cmd: python -m stages.prune_sweep
    params: [seed, cv, run.device, models, prune, lstm, fcnn, deep_lstm]
    deps:
      - data/reshape
      - stages/__init__.py
      - stages/common.py
      - stages/fitting.py
      - stages/prune_sweep.py
      - src/veracity/errors.py
      - src/veracity/fingerprint.py
      - src/veracity/sections.py
      - src/veracity/signals
      - src/veracity/networks
      - src/veracity/kernels
      - src/veracity/training
      - src/veracity/models
      - src/veracity/evaluation
      - src/veracity/pruning
    outs: [data/results/prune_sweep]

  audit:
    wdir: stages/models/${audit.model}
    vars: [reads.yaml]
    cmd: cd ${root} && python -m stages.audit
    params:
      - ${root}/params.yaml: [seed, cv, run.device, audit, lstm, "${sections[0]}", "${sections[1]}"]
    deps:
      - ${root}/data/reshape
      - ${root}/stages/__init__.py
      - ${root}/stages/common.py
      - ${root}/stages/fitting.py
      - ${root}/stages/audit.py
      - ${root}/src/veracity/errors.py
      - ${root}/src/veracity/fingerprint.py
      - ${root}/src/veracity/sections.py
      - ${root}/src/veracity/signals
      - ${root}/src/veracity/networks
      - ${root}/src/veracity/kernels
      - ${root}/src/veracity/training
      - ${root}/src/veracity/models
      - ${root}/src/veracity/evaluation
    outs:
      - ${root}/data/results/audit

  save_model:
    wdir: stages/models/${save.model}
    vars: [reads.yaml]
    cmd: cd ${root} && python -m stages.save_model
    params:
      - ${root}/params.yaml:
          [seed, cv, run.device, save, prune, strict, clean, normalize, reshape, "${sections[0]}", "${sections[1]}"]
    deps:
      - ${root}/data/ingest
      - ${root}/data/reshape
      - ${root}/stages/__init__.py
      - ${root}/stages/common.py
      - ${root}/stages/fitting.py
      - ${root}/stages/save_model.py
      - ${root}/src/veracity/errors.py
      - ${root}/src/veracity/fingerprint.py
      - ${root}/src/veracity/sections.py
      - ${root}/src/veracity/study/trials.py
      - ${root}/src/veracity/signals
      - ${root}/src/veracity/networks
      - ${root}/src/veracity/kernels
      - ${root}/src/veracity/training
      - ${root}/src/veracity/models
      - ${root}/src/veracity/evaluation
      - ${root}/src/veracity/pruning
      - ${root}/src/veracity/saved
    outs:
      - ${root}/data/model

  report:
    cmd: python -m stages.report
    params:
      [seed, models, cv, clean, normalize, reshape, lstm, bdr, fcnn, deep_lstm, linear, matched_filter, robust, prune, audit]
    deps:
      - data/ingest
      - data/clean
      - data/normalize
      - data/results
      - stages/__init__.py
      - stages/common.py
      - stages/report.py
      - src/veracity
    outs:
      - metrics: {cache: false}
      - plots: {cache: false}
      - data/report: {cache: false}

artifacts:
  model:
    path: data/model
    type: model
    desc: The model named by save.model, fitted to the whole study under the strict protocol

metrics:
  - metrics/summary.json

plots:
  - accuracy:
      template: bar_horizontal
      title: "Accuracy by protocol and model (${data.dir})"
      x: accuracy
      y:
        plots/accuracy.csv: model
  - learning curves:
      template: simple
      title: "Held-out accuracy by epoch (${data.dir})"
      x: epoch
      y_label: accuracy
      y:
        plots/learning_curves.csv:
          [strict_lstm, strict_lstm_bdr, strict_fcnn, paper_lstm, paper_lstm_bdr, paper_fcnn, paper_length_only]
  - removals:
      template: scatter
      title: "Trials that BDR removes, a fit (${data.dir})"
      x: epoch
      y_label: trials
      y:
        plots/learning_curves.csv: [strict_lstm_bdr_removed, paper_lstm_bdr_removed]
  - errors:
      template: simple
      title: "Training errors at BDR's first removal (${data.dir})"
      x: error
      y_label: trials
      y:
        plots/errors.csv: [strict_lstm_bdr_first, paper_lstm_bdr_first]
  - pruning:
      template: simple
      title: "Held-out accuracy by width (${data.dir})"
      x: units
      y_label: accuracy
      y:
        plots/pruning.csv:
          [strict_fcnn_retrain, strict_lstm_least_squares, paper_fcnn_retrain, paper_lstm_least_squares, paper_length_only]
  - angles:
      template: simple
      title: "Mean of the five smallest angles, by width (${data.dir})"
      x: units
      y_label: degrees
      y:
        plots/pruning.csv:
          [strict_fcnn_retrain_angle, strict_lstm_least_squares_angle, paper_fcnn_retrain_angle, paper_lstm_least_squares_angle]
  - plots/audit.png
