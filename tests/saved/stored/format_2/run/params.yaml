seed: 0
data:
  dir: data/demo
models:
- linear
classifiers: {}
demo:
  seed: 0
  effect: 0.15
  length_leak: false
  observers: 6
  videos: 8
  frames: 60
ingest:
  rate: 60
strict:
  frames: auto
  before: auto
clean:
  method: auto
  max_missing: 0.5
  units: auto
  baseline_ms: 200
  fence: 1.5
  max_ratio: 2
  mads: 16
  max_speed: 2
  island_ms: 50
  min_gap_ms: 75
  padding_ms: 50
  trend_passes: 4
  max_gap_ms: auto
  low_pass_hz: 4
  low_pass_order: 4
normalize:
  method: auto
  scale: auto
  baseline_ms: 0
reshape:
  window: 25
effect:
  window_ms: null
  permutations: 5000
cv:
  folds: 10
  repeats: 2
  protocols:
  - strict
  flip_labels: 0.0
lstm:
  hidden: 32
  learning_rate: 0.1
  batch: 64
  epochs: 300
bdr:
  alpha: 0.8
  error: cross_entropy
  spread: variance
  warm_up: 5
  every: 50
  trigger_variance: 0.1
  halt_variance: 0.01
  halt_check: every_epoch
robust:
  learning_rate: 0.05
  round: 20
  shrink: 0.67
  gain: 0.9
  shift: 0.6
  averaged: 0.5
  judging: 1.4
  memory: 0.5
  doubt: 0.3
fcnn:
  hidden: 16
  learning_rate: 0.006
  batch: 80
  epochs: 300
  pca_bins: 30
deep_lstm:
  hidden: 64
  layers: 3
  dropout: 0.2
  frames: 180
  learning_rate: 0.004
  batch: 8
  epochs: 300
  strict_splits: 10
  paper_splits: 2
linear:
  bins: 12
  penalty: 10
stacked_lda:
  slope_bins:
  - 12
  - 24
  - 48
  course_bins: 16
  spans_ms:
  - 250
  - 500
  - 1000
  - 2000
  - 4000
  bands: 12
  slopes:
    shrinkage: 3
    damping: 1
  course:
    shrinkage: 10
    damping: 2
  size:
    shrinkage: 1
    damping: 0.5
  unrest:
    shrinkage: 10
    damping: 0.5
  folds: 5
prune:
  repeats: 1
  methods:
    fcnn:
    - retrain
    - angle
    - magnitude
    - least_squares
    lstm:
    - angle
    - magnitude
    - least_squares
    deep_lstm: []
  widths: 16
  tolerance: 0.02
  angle: 15
  candidates: 32
  probe_steps: 20000
audit:
  repeats: 1
  model: linear
  deals: 19
save:
  model: stacked_lda
  prune: none
run:
  device: cpu
  workers: 0
  scheduler: null
