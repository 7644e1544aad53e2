# What the papers' tables vary. Everything else comes from ../params.yaml, unless it is given here too.
rong:
  shapes: [[15, 20], [20, 25], [20, 32], [25, 25], [25, 32], [30, 32]]  # Table 2: window, hidden units
  shape_repeats: 5
  alphas: [0.6, 0.7, 0.8, 0.9, 1.0]   # Table 3
  histogram_epochs: [9, 11]           # Figure 2

jiang:
  fcnn_folds: 5                       # so that each split is a random 80/20
  deep_splits: 4                      # random 90/10 splits at the full width
  deep_widths: all                    # Figure 8's networks, or a list
  width_splits: 1                     # Figure 8 is the mean of the first so many splits
