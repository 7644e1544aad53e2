# Each stage depends on its file in data/plan, which holds its settings and the hashes of the code that it imports.
# Only the saved model is pushed to a remote: the other outputs hold values of single trials.
stages:
  plan:
    cmd: python -m stages.plan
    always_changed: true
    params:
      - params.yaml:
    outs: [data/plan: {push: false}]

  demo:
    cmd: python -m stages.demo
    deps: [data/plan/demo.json]
    outs: [data/demo: {push: false}]

  ingest:
    cmd: python -m stages.ingest
    deps: [data/plan/ingest.json, "${data.dir}"]
    outs: [data/ingest: {push: false}]

  clean:
    cmd: python -m stages.clean
    deps: [data/plan/clean.json, data/ingest]
    outs: [data/clean: {push: false}]

  normalize:
    cmd: python -m stages.normalize
    deps: [data/plan/normalize.json, data/clean]
    outs: [data/normalize: {push: false}]

  reshape:
    cmd: python -m stages.reshape
    deps: [data/plan/reshape.json, data/normalize]
    outs: [data/reshape: {push: false}]

  effect:
    cmd: python -m stages.effect
    deps: [data/plan/effect.json, data/clean]
    outs: [data/results/effect: {push: false}]

  train_cv:
    foreach: ${models}
    do:
      cmd: python -m stages.train_cv ${item}
      deps: ["data/plan/train_cv@${item}.json", data/reshape]
      outs: ["data/results/train_cv/${item}": {push: false}]

  prune_sweep:
    cmd: python -m stages.prune_sweep
    deps: [data/plan/prune_sweep.json, data/reshape]
    outs: [data/results/prune_sweep: {push: false}]

  audit:
    cmd: python -m stages.audit
    deps: [data/plan/audit.json, data/ingest, data/reshape]
    outs: [data/results/audit: {push: false}]

  save_model:
    cmd: python -m stages.save_model
    deps: [data/plan/save_model.json, data/clean]
    outs: [data/model]

  report:
    cmd: python -m stages.report
    deps: [data/plan/report.json, data/ingest, data/clean, data/results]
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
  - effect:
      template: simple
      title: "The difference between the classes, with its 95% interval (${data.dir})"
      x: time_ms
      y_label: difference
      y:
        plots/effect.csv: [difference, difference_low, difference_high]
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
  - audit:
      template: bar_horizontal
      title: "What the LSTM's paper score is made of (${data.dir})"
      x: accuracy
      y:
        plots/audit.csv: control
