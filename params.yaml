seed: 0                     # of folds, permutations, initial weights, batch orders and flipped labels; not the demo

data:
  dir: data/demo            # the study's folder: give your own as an absolute path
  study: null               # its study.yaml in this project; null is the one in that folder

# The classifiers that are cross-validated. Also available: deep_lstm, lstm_robust.
models: [lstm, lstm_bdr, fcnn, linear, stacked_lda]

# Your own scikit-learn classifiers, by the names that `models` and `audit.model` may then use. For example:
#   forest: {import: sklearn.ensemble.RandomForestClassifier, arguments: {n_estimators: 200}}
classifiers: {}

demo:                       # the simulated study in data/demo
  seed: 0
  effect: 0.15              # how much more the pupil dilates to genuine anger, in mm
  length_leak: true         # true: a trial is as long as its video; false: lengths are random
  observers: 20
  videos: 20
  frames: 120               # the mean length; trials run from half of it to one and a half times

ingest:
  rate: 60                  # Hz; every study is resampled to it. A frame is one sample at this rate

strict:                     # the strict protocol cuts every trial to the same frames
  frames: auto              # frames kept from each onset; auto is the most that 95% of each class's trials have
  before: auto              # frames kept before it; auto is what nearly all trials have, up to 1 s

clean:                      # a comment that starts with a method's name applies to that method alone
  method: auto              # tukey (Rong), speed (Kret and Sjak-Shie 2019), or auto: speed for strict, tukey for paper
  max_missing: 0.5          # an eye with more than this share missing is dropped
  units: auto               # an observer in m among others in mm, or the reverse, is converted; or mm, m, um for all; [] is off
  baseline_ms: 200          # before the onset, or from it where trials start there
  fence: 1.5                # tukey: interquartile ranges beyond the quartiles
  max_ratio: 2              # speed: a stretch this many times off the trace's median goes, if no pupil gets there; null is off
  mads: 16                  # speed: median absolute deviations above the median speed, or off the trend
  max_speed: 2              # speed: diameters a second that a pupil can change by, and twice as many areas; 0 is off
  island_ms: 50             # speed: shorter clusters between gaps are removed
  min_gap_ms: 75            # speed: longer gaps are taken for blinks
  lids: true                # speed: the slopes into and out of a blink go with it, where they are faster than max_speed
  padding_ms: 50            # speed: removed on both sides of a blink
  trend_passes: 4           # speed: rounds of removing outliers from a smooth line
  max_gap_ms: auto          # speed: an eye with a longer gap is dropped; auto is 1 to 2 s, by the trial's length; null is off
  low_pass_hz: 4            # speed
  low_pass_order: 4         # speed

exclude:                    # under strict, by the trials' variables or by what cleaning measured
  trials: {}                # such as {missing: ">0.3", baseline_z: ">2", gaze_distance: ">100", rt: "<150"}
  observers: {}             # such as {kept: "<0.5"}

normalize:                  # scaling, for the classifiers
  method: auto              # baseline, minmax (Rong), observer (z-scores), none, or auto: baseline for strict, minmax for paper
  scale: auto               # baseline: changes are divided by this; auto is their usual size in the study
  baseline_ms: 0            # after scaling, subtract a baseline of this length; 0 is off

reshape:
  window: 25                # frames that the LSTM reads in a step (Rong)

effect:                     # the question that the verdict answers; see docs/effect.md
  formula: label            # such as "load * group + rt". Numbers are slopes, and C(x) makes a factor
  where: {}                 # the trials to use, by the patterns of study.yaml's keep: {correct: 1, soa: ">500"}
  random: auto              # observers, and the stimuli or their sources wherever they are named; or a list
  lock: null                # a variable in ms from the onset, such as response, that becomes time zero
  baseline: subtract        # or divide, covariate, none
  baseline_window_ms: null  # [start, end] from the onset, whatever the lock; null follows clean.baseline_ms
  period_ms: null           # [start, end]: where to look; null is from 200 ms to the end of the cut trials
  window_ms: null           # [start, end], fixed in advance: the verdict then rests on the mean in it
  permutations: 5000        # draws of the bootstrap

# More questions, each as changes to `effect`. For example:
#   by_load: {formula: "C(load) * group", where: {correct: 1}}
questions: {}

robustness:                 # each question is answered again under every combination; {} is off
  vary:
    clean.low_pass_hz: [4, 10]
    clean.padding_ms: [50, 150]
    clean.max_missing: [0.25, 0.5]
    effect.baseline: [subtract, divide, covariate]

cv:                         # cross-validation
  folds: 10                 # fewer if a class has fewer observers or stimuli to hold out
  repeats: 10
  protocols: [strict, paper]  # strict is the result; paper is Rong's and Jiang's procedure, for comparison
  flip_labels: 0.0          # share of each fit's training labels made wrong on purpose

lstm:                       # Rong
  hidden: 32
  learning_rate: 0.1        # Adam
  batch: 64
  epochs: 300

bdr:                        # Bimodal Distribution Removal, in lstm_bdr: Rong, after Slade and Gedeon (1993)
  alpha: 0.8                # remove errors from the candidates' mean + alpha * spread upwards
  error: cross_entropy      # or absolute
  spread: variance          # variance (Rong) or deviation (Slade and Gedeon)
  warm_up: 5                # epochs in which nothing is removed and nothing halts
  every: 50                 # epochs from one removal to the next, at least
  trigger_variance: 0.1     # remove only when the errors' variance is down to this
  halt_variance: 0.01       # halt when it is down to this
  halt_check: every_epoch   # or at_removal

robust:                     # lstm_robust, which takes its width, batch and epochs from lstm
  learning_rate: 0.05       # Adam, started anew each round
  round: 20                 # epochs
  shrink: 0.67              # the weights are multiplied by this before each round
  gain: 0.9                 # random scaling of each window, in deviations of the samples
  shift: 0.6                # random offset of each window, likewise
  averaged: 0.5             # the last share of a round's epochs, and of the rounds, whose weights are averaged
  judging: 1.4              # the labels are judged for this many times lstm.epochs
  memory: 0.5               # the weight of the earlier rounds in judging a trial's label
  doubt: 0.3                # the prior probability that a label is wrong

fcnn:                       # Jiang's fully connected network
  hidden: 16
  learning_rate: 0.006      # Adam
  batch: 80
  epochs: 300
  pca_bins: 30              # the two PCA features are taken from this many bin means

deep_lstm:                  # Jiang
  hidden: 64
  layers: 3
  dropout: 0.2              # after each layer
  frames: 180               # trials are padded or cut to this
  learning_rate: 0.004      # Adagrad
  batch: 8
  epochs: 300
  strict_splits: 10         # a fit takes minutes, so it runs only the first splits
  paper_splits: 2           # each a random 90/10

linear:
  bins: 12
  penalty: 10               # ridge, on standardised bin means

stacked_lda:                # chosen on six real studies; see docs/best-accuracy.md
  slope_bins: [12, 24, 48]  # slopes are taken between this many time bins, at each resolution
  course_bins: 16
  spans_ms: [250, 500, 1000, 2000, 4000]  # unrest (fluctuation) is the movement from one span to the next
  bands: 12                 # and the power in this many bands from 0.1 to 4 Hz
  slopes: {shrinkage: 3, damping: 1}      # shrinkage of the covariance, in trials for each measure
  course: {shrinkage: 10, damping: 2}     # damping gives outlying trials less weight; 0 is plain LDA
  size: {shrinkage: 1, damping: 0.5}
  unrest: {shrinkage: 10, damping: 0.5}
  folds: 5                  # within the training groups, to weigh the four and calibrate them

prune:
  repeats: 1
  methods:                  # any of retrain, angle, magnitude, least_squares, for the listed models
    fcnn: [retrain, angle, magnitude, least_squares]
    lstm: [angle, magnitude, least_squares]
    deep_lstm: []
  widths: 16                # retrain: at most this many widths, evenly spread
  tolerance: 0.02           # keep the narrowest network within this of the unpruned training accuracy
  angle: 15                 # angle: merge units closer than this, or than this to opposite (Gedeon and Harris)
  candidates: 32            # least_squares: units tried for each removal
  probe_steps: 20000        # units are judged on at most this many time steps of the training trials

audit:                      # tests of the classifiers' scores
  repeats: 1                # of the controls for the paper protocol
  model: linear             # whose strict AUC the permutation test judges, over all of cv.repeats
  deals: 1000               # permutations of the labels, at most: it stops once 50 have done as well as the real labels

save:                       # the model fitted to the whole study, in data/model
  model: stacked_lda
  prune: none               # or, for a network: angle, magnitude, least_squares

run:
  device: cpu               # cpu (compiled), torch-cpu, cuda, cuda:<number> or mps
  workers: 0                # processes; 0 is one a core, and a GPU gets one. Changes no result
  scheduler: null           # a Dask scheduler's address, to fit there. Changes no result
