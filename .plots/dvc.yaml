# The report stage writes this, for `dvc plots`. Commit it with metrics/ and plots/.
plots:
- effect:
    template: simple
    title: 'The effect, with its 95% interval: effect (demo)'
    x: time_ms
    y_label: size
    y:
      ../plots/effect.csv:
      - difference
      - difference_low
      - difference_high
- accuracy:
    template: bar_horizontal
    title: Accuracy by protocol and model (demo)
    x: accuracy
    y_label: model
    y:
      ../plots/accuracy.csv:
      - model
- learning curves of strict_lstm strict_lstm_bdr strict_fcnn paper_lstm paper_lstm_bdr paper_fcnn paper_length_only:
    template: simple
    title: Held-out accuracy by epoch (demo)
    x: epoch
    y_label: accuracy
    y:
      ../plots/learning_curves.csv:
      - strict_lstm
      - strict_lstm_bdr
      - strict_fcnn
      - paper_lstm
      - paper_lstm_bdr
      - paper_fcnn
      - paper_length_only
- removals of strict_lstm_bdr_removed paper_lstm_bdr_removed:
    template: scatter
    title: Trials that BDR removes, a fit (demo)
    x: epoch
    y_label: trials
    y:
      ../plots/learning_curves.csv:
      - strict_lstm_bdr_removed
      - paper_lstm_bdr_removed
- errors of strict_lstm_bdr_first paper_lstm_bdr_first:
    template: simple
    title: Training errors at BDR's first removal (demo)
    x: error
    y_label: trials
    y:
      ../plots/errors.csv:
      - strict_lstm_bdr_first
      - paper_lstm_bdr_first
- pruning of strict_fcnn_retrain strict_lstm_least_squares paper_fcnn_retrain paper_lstm_least_squares paper_length_only:
    template: simple
    title: Held-out accuracy by width (demo)
    x: units
    y_label: accuracy
    y:
      ../plots/pruning.csv:
      - strict_fcnn_retrain
      - strict_lstm_least_squares
      - paper_fcnn_retrain
      - paper_lstm_least_squares
      - paper_length_only
- ? angles of strict_fcnn_retrain_angle strict_lstm_least_squares_angle paper_fcnn_retrain_angle paper_lstm_least_squares_angle
  : template: simple
    title: Mean of the five smallest angles (demo)
    x: units
    y_label: degrees
    y:
      ../plots/pruning.csv:
      - strict_fcnn_retrain_angle
      - strict_lstm_least_squares_angle
      - paper_fcnn_retrain_angle
      - paper_lstm_least_squares_angle
- audit:
    template: bar_horizontal
    title: What the LSTM's paper score is made of (demo)
    x: accuracy
    y_label: control
    y:
      ../plots/audit.csv:
      - control
