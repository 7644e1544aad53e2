schema: '2.0'
stages:
  plan:
    cmd: python -m stages.plan
    params:
      params.yaml:
        audit:
          repeats: 1
          model: linear
          deals: 19
        bdr:
          alpha: 0.8
          error: cross_entropy
          spread: variance
          warm_up: 5
          every: 50
          trigger_variance: 0.1
          halt_variance: 0.01
          halt_check: every_epoch
        classifiers: {}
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
        cv:
          folds: 10
          repeats: 2
          protocols:
          - strict
          flip_labels: 0.0
        data:
          dir: data/demo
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
        demo:
          seed: 0
          effect: 0.15
          length_leak: false
          observers: 6
          videos: 8
          frames: 60
        effect:
          window_ms:
          permutations: 5000
        fcnn:
          hidden: 16
          learning_rate: 0.006
          batch: 80
          epochs: 300
          pca_bins: 30
        ingest:
          rate: 60
        linear:
          bins: 12
          penalty: 10
        lstm:
          hidden: 32
          learning_rate: 0.1
          batch: 64
          epochs: 300
        models:
        - linear
        normalize:
          method: auto
          scale: auto
          baseline_ms: 0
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
        reshape:
          window: 25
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
        run:
          device: cpu
          workers: 0
          scheduler:
        save:
          model: stacked_lda
          prune: none
        seed: 0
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
        strict:
          frames: auto
          before: auto
    outs:
    - path: data/plan
      hash: md5
      md5: ce55e59af2995428e9a0aff4489bc123.dir
      size: 28975
      nfiles: 11
  demo:
    cmd: python -m stages.demo
    deps:
    - path: data/plan/demo.json
      hash: md5
      md5: ad7ccc2987c158bdf72348b6dd2886a2
      size: 823
    outs:
    - path: data/demo
      hash: md5
      md5: 415e43e182e508e69ef063e06c55f8e9.dir
      size: 256164
      nfiles: 3
  ingest:
    cmd: python -m stages.ingest
    deps:
    - path: data/demo
      hash: md5
      md5: 415e43e182e508e69ef063e06c55f8e9.dir
      size: 256164
      nfiles: 3
    - path: data/plan/ingest.json
      hash: md5
      md5: 47eb61597c8e0746db41d922d67435c5
      size: 2637
    outs:
    - path: data/ingest
      hash: md5
      md5: 0c09e38189eb4641590d1d850bf57323.dir
      size: 33032
      nfiles: 1
  clean:
    cmd: python -m stages.clean
    deps:
    - path: data/ingest
      hash: md5
      md5: 0c09e38189eb4641590d1d850bf57323.dir
      size: 33032
      nfiles: 1
    - path: data/plan/clean.json
      hash: md5
      md5: 40b4b8605253ad77931b3fd0b98c8935
      size: 1548
    outs:
    - path: data/clean
      hash: md5
      md5: be768c60b832658c36aa7c448dc94584.dir
      size: 47340
      nfiles: 2
  normalize:
    cmd: python -m stages.normalize
    deps:
    - path: data/clean
      hash: md5
      md5: be768c60b832658c36aa7c448dc94584.dir
      size: 47340
      nfiles: 2
    - path: data/plan/normalize.json
      hash: md5
      md5: a313be7635ac472363874b8739135a16
      size: 897
    outs:
    - path: data/normalize
      hash: md5
      md5: 75a333ca568097957ed149259406bf03.dir
      size: 62987
      nfiles: 1
  reshape:
    cmd: python -m stages.reshape
    deps:
    - path: data/normalize
      hash: md5
      md5: 75a333ca568097957ed149259406bf03.dir
      size: 62987
      nfiles: 1
    - path: data/plan/reshape.json
      hash: md5
      md5: c41c7fd1042bbe54e8735d33ff35e239
      size: 697
    outs:
    - path: data/reshape
      hash: md5
      md5: 94f363919f818806f48253801cf57f1e.dir
      size: 38003
      nfiles: 1
  effect:
    cmd: python -m stages.effect
    deps:
    - path: data/clean
      hash: md5
      md5: be768c60b832658c36aa7c448dc94584.dir
      size: 47340
      nfiles: 2
    - path: data/plan/effect.json
      hash: md5
      md5: c97b5e817878bbb99e2a9667668dc3ca
      size: 2511
    outs:
    - path: data/results/effect
      hash: md5
      md5: bbef006b8ae3f3b03b9b58a1606f1c69.dir
      size: 5821
      nfiles: 1
  train_cv@linear:
    cmd: python -m stages.train_cv linear
    deps:
    - path: data/plan/train_cv@linear.json
      hash: md5
      md5: 3b7c7d0987e46d6f200883762443f378
      size: 2220
    - path: data/reshape
      hash: md5
      md5: 94f363919f818806f48253801cf57f1e.dir
      size: 38003
      nfiles: 1
    outs:
    - path: data/results/train_cv/linear
      hash: md5
      md5: 1eaca6426dfb95c465cc23a583862bd3.dir
      size: 9500
      nfiles: 1
  prune_sweep:
    cmd: python -m stages.prune_sweep
    deps:
    - path: data/plan/prune_sweep.json
      hash: md5
      md5: db71085fb4573be935551065fd7b123c
      size: 4280
    - path: data/reshape
      hash: md5
      md5: 94f363919f818806f48253801cf57f1e.dir
      size: 38003
      nfiles: 1
    outs:
    - path: data/results/prune_sweep
      hash: md5
      md5: 6b33e1e64eb2f890b5487e9a6925798e.dir
      size: 19
      nfiles: 1
  audit:
    cmd: python -m stages.audit
    deps:
    - path: data/ingest
      hash: md5
      md5: 0c09e38189eb4641590d1d850bf57323.dir
      size: 33032
      nfiles: 1
    - path: data/plan/audit.json
      hash: md5
      md5: 51e03053f17eb01c7eedfa87a609629f
      size: 4527
    - path: data/reshape
      hash: md5
      md5: 94f363919f818806f48253801cf57f1e.dir
      size: 38003
      nfiles: 1
    outs:
    - path: data/results/audit
      hash: md5
      md5: 1f0de7486284adbf30b336cfe4bead2f.dir
      size: 647
      nfiles: 1
  save_model:
    cmd: python -m stages.save_model
    deps:
    - path: data/clean
      hash: md5
      md5: be768c60b832658c36aa7c448dc94584.dir
      size: 47340
      nfiles: 2
    - path: data/plan/save_model.json
      hash: md5
      md5: 18cc3a4d308bb416ce37bdf552021909
      size: 5452
    outs:
    - path: data/model
      hash: md5
      md5: 84e6e0cecfbfabf3386556fd078a8b29.dir
      size: 13224
      nfiles: 1
  report:
    cmd: python -m stages.report
    deps:
    - path: data/clean
      hash: md5
      md5: be768c60b832658c36aa7c448dc94584.dir
      size: 47340
      nfiles: 2
    - path: data/ingest
      hash: md5
      md5: 0c09e38189eb4641590d1d850bf57323.dir
      size: 33032
      nfiles: 1
    - path: data/plan/report.json
      hash: md5
      md5: ce63ec41bc29249f48d4cb1666bf63a6
      size: 3383
    - path: data/results
      hash: md5
      md5: 3685b91eb3e53fa8f908c6adabf56a49.dir
      size: 15987
      nfiles: 4
    outs:
    - path: data/report
      hash: md5
      md5: bf3b5adb67f6a884eebf2c6a80f5470a.dir
      size: 82206
      nfiles: 4
    - path: metrics
      hash: md5
      md5: 1c5a954535d94ee1fbbed16a3423f55c.dir
      size: 14821
      nfiles: 7
    - path: plots
      hash: md5
      md5: 886b3d92f767134b45d118a0ef95ef95.dir
      size: 80799
      nfiles: 13
