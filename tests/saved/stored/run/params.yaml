seed: 0
data:
  dir: data/demo
models:
- linear
demo:
  seed: 0
  effect: 0.4
  length_leak: true
  observers: 6
  videos: 8
  frames: 60
ingest:
  rate: 60
strict:
  frames: 30
clean:
  method: tukey
  max_missing: 0.5
  fence: 1.5
  mads: 16
  min_gap_ms: 75
  padding_ms: 50
  low_pass_hz: 4
normalize:
  method: minmax
  baseline_ms: 0
reshape:
  window: 25
cv:
  folds: 10
  repeats: 1
  protocols:
  - strict
  - paper
  flip_labels: 0.0
lstm:
  hidden: 4
  learning_rate: 0.1
  batch: 64
  epochs: 20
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
  hidden: 4
  learning_rate: 0.006
  batch: 80
  epochs: 20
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
matched_filter:
  bins: 16
  spans:
  - 1
  - 3
  - 9
  - 27
  rise_times:
  - 0.04
  - 0.08
  - 0.16
  - 0.32
  - 0.64
  peak_times:
  - 0.05
  - 0.1
  - 0.2
  - 0.3
  - 0.45
  - 0.6
  - 0.8
  pulse_powers:
  - 2
  - 10
  odds:
    rise: 12
    pulse: 4
    roughness: 2
    blinks: 1.5
    eyes: 0.5
  sizes:
  - 0.125
  - 0.25
  - 0.5
  - 1
  blend: 0.2
  ridge: 0.01
  prior_trials: 8
  prior_groups: 30
  agreement: 0.25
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
  model: matched_filter
  prune: none
run:
  device: cpu
  workers: 1
  scheduler: null
