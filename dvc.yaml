# Each stage depends on its file in data/plan, which holds its settings and the hashes of its code and recordings.
# Only the saved model is pushed and pulled: the other outputs hold values of single trials. The report stage puts
# them into the local run cache.
stages:
  plan:
    cmd: python -m stages plan
    always_changed: true
    outs: [data/plan: {cache: false}]

  demo:
    cmd: python -m stages demo
    deps: [data/plan/demo.json]
    outs: [data/demo: {cache: false}]

  ingest:
    cmd: python -m stages ingest
    deps: [data/plan/ingest.json, data/demo]
    outs: [data/ingest: {cache: false}]

  effect:
    cmd: python -m stages effect
    deps: [data/plan/effect.json, data/ingest]
    outs: [data/results/effect: {cache: false}]

  robustness:
    cmd: python -m stages robustness
    deps: [data/plan/robustness.json, data/ingest, data/results/effect]
    outs: [data/results/robustness: {cache: false}]

  clean:
    cmd: python -m stages clean
    deps: [data/plan/clean.json, data/ingest]
    outs: [data/clean: {cache: false}]

  normalize:
    cmd: python -m stages normalize
    deps: [data/plan/normalize.json, data/clean]
    outs: [data/normalize: {cache: false}]

  reshape:
    cmd: python -m stages reshape
    deps: [data/plan/reshape.json, data/normalize]
    outs: [data/reshape: {cache: false}]

  train_cv:
    foreach: ${models}
    do:
      cmd: python -m stages train_cv ${item}
      deps: ["data/plan/train_cv@${item}.json", data/reshape]
      outs: ["data/results/train_cv/${item}": {cache: false}]

  prune_sweep:
    cmd: python -m stages prune_sweep
    deps: [data/plan/prune_sweep.json, data/reshape]
    outs: [data/results/prune_sweep: {cache: false}]

  audit:
    cmd: python -m stages audit
    deps: [data/plan/audit.json, data/ingest, data/reshape]
    outs: [data/results/audit: {cache: false}]

  save_model:
    cmd: python -m stages save_model
    deps: [data/plan/save_model.json, data/clean]
    outs: [data/model]

  report:
    cmd: python -m stages report
    deps: [data/plan/report.json, data/ingest, data/clean, data/results]
    outs:
      # DVC leaves these in place, so that the stage can refuse to delete a user's own files in them.
      - metrics: {cache: false, persist: true}
      - plots: {cache: false, persist: true}
      - data/report: {cache: false, persist: true}

artifacts:
  model:
    path: data/model
    type: model
    desc: The model named by save.model, fitted to the whole study under the strict protocol

metrics:
  - metrics/summary.json
