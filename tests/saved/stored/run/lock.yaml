schema: '2.0'
stages:
  demo:
    cmd: python -m stages.demo
    deps:
    - path: src/veracity/errors.py
      hash: md5
      md5: 9c2ec9dd249348c3a3a4818f22104582
      size: 188
    - path: src/veracity/sections.py
      hash: md5
      md5: f4fa5dd34119b0f4e06a255e7aec56a0
      size: 1420
    - path: src/veracity/study/demo.py
      hash: md5
      md5: 3ff5480eec9326041b4941d3c74ff158
      size: 1159
    - path: src/veracity/study/simulate.py
      hash: md5
      md5: d5299e1e313e6088556acd31bf738d0e
      size: 6848
    - path: src/veracity/study/trials.py
      hash: md5
      md5: 1227348a09eb5ae151ad15d2958f4897
      size: 1086
    - path: stages/__init__.py
      hash: md5
      md5: 56d2ef2702de387e5acc867d06de151c
      size: 306
    - path: stages/common.py
      hash: md5
      md5: b8a84343d1dc959968bfe10f588f64c3
      size: 2057
    - path: stages/demo.py
      hash: md5
      md5: 0fca59d3a593f9296bdd4e1be8ece120
      size: 430
    params:
      params.yaml:
        demo:
          seed: 0
          effect: 0.4
          length_leak: true
          observers: 6
          videos: 8
          frames: 60
    outs:
    - path: data/demo
      hash: md5
      md5: 08a075b6f7b2e1867126454f00c3ecec.dir
      size: 42853
      nfiles: 3
  ingest:
    cmd: python -m stages.ingest
    deps:
    - path: data/demo
      hash: md5
      md5: 08a075b6f7b2e1867126454f00c3ecec.dir
      size: 42853
      nfiles: 3
    - path: src/veracity/errors.py
      hash: md5
      md5: 9c2ec9dd249348c3a3a4818f22104582
      size: 188
    - path: src/veracity/sections.py
      hash: md5
      md5: f4fa5dd34119b0f4e06a255e7aec56a0
      size: 1420
    - path: src/veracity/study
      hash: md5
      md5: a09f9a04034754b14d97741bc69ecdff.dir
      size: 103144
      nfiles: 28
    - path: stages/__init__.py
      hash: md5
      md5: 56d2ef2702de387e5acc867d06de151c
      size: 306
    - path: stages/common.py
      hash: md5
      md5: b8a84343d1dc959968bfe10f588f64c3
      size: 2057
    - path: stages/ingest.py
      hash: md5
      md5: 8465673cbcae519f0ab510a127fef929
      size: 1800
    params:
      params.yaml:
        data:
          dir: data/demo
        ingest:
          rate: 60
    outs:
    - path: data/ingest
      hash: md5
      md5: d73388d49019b9a0329085de38ced7b0.dir
      size: 32700
      nfiles: 2
  clean:
    cmd: python -m stages.clean
    deps:
    - path: data/ingest
      hash: md5
      md5: d73388d49019b9a0329085de38ced7b0.dir
      size: 32700
      nfiles: 2
    - path: src/veracity/errors.py
      hash: md5
      md5: 9c2ec9dd249348c3a3a4818f22104582
      size: 188
    - path: src/veracity/sections.py
      hash: md5
      md5: f4fa5dd34119b0f4e06a255e7aec56a0
      size: 1420
    - path: src/veracity/signals
      hash: md5
      md5: bb6c7794baf1fbd9332f490031c3f349.dir
      size: 22277
      nfiles: 11
    - path: src/veracity/study/store.py
      hash: md5
      md5: d87b544e2446dcd50ab24fabb71bda67
      size: 1661
    - path: src/veracity/study/trials.py
      hash: md5
      md5: 1227348a09eb5ae151ad15d2958f4897
      size: 1086
    - path: stages/__init__.py
      hash: md5
      md5: 56d2ef2702de387e5acc867d06de151c
      size: 306
    - path: stages/clean.py
      hash: md5
      md5: 6ef8af55671b7b8abd52d4fac8c05806
      size: 922
    - path: stages/common.py
      hash: md5
      md5: b8a84343d1dc959968bfe10f588f64c3
      size: 2057
    params:
      params.yaml:
        clean:
          method: tukey
          max_missing: 0.5
          fence: 1.5
          mads: 16
          min_gap_ms: 75
          padding_ms: 50
          low_pass_hz: 4
        strict:
          frames: 30
    outs:
    - path: data/clean
      hash: md5
      md5: 8f64d5de5f1d9b1300bd8ae831de7d2d.dir
      size: 73424
      nfiles: 2
  normalize:
    cmd: python -m stages.normalize
    deps:
    - path: data/clean
      hash: md5
      md5: 8f64d5de5f1d9b1300bd8ae831de7d2d.dir
      size: 73424
      nfiles: 2
    - path: src/veracity/errors.py
      hash: md5
      md5: 9c2ec9dd249348c3a3a4818f22104582
      size: 188
    - path: src/veracity/sections.py
      hash: md5
      md5: f4fa5dd34119b0f4e06a255e7aec56a0
      size: 1420
    - path: src/veracity/signals
      hash: md5
      md5: bb6c7794baf1fbd9332f490031c3f349.dir
      size: 22277
      nfiles: 11
    - path: src/veracity/study/trials.py
      hash: md5
      md5: 1227348a09eb5ae151ad15d2958f4897
      size: 1086
    - path: stages/__init__.py
      hash: md5
      md5: 56d2ef2702de387e5acc867d06de151c
      size: 306
    - path: stages/common.py
      hash: md5
      md5: b8a84343d1dc959968bfe10f588f64c3
      size: 2057
    - path: stages/normalize.py
      hash: md5
      md5: b9590eafd76c9f09d346c3cefb62c7ca
      size: 754
    params:
      params.yaml:
        ingest:
          rate: 60
        normalize:
          method: minmax
          baseline_ms: 0
    outs:
    - path: data/normalize
      hash: md5
      md5: c83be4a20805e2f9458cf78d7270031e.dir
      size: 168549
      nfiles: 2
  reshape:
    cmd: python -m stages.reshape
    deps:
    - path: data/ingest
      hash: md5
      md5: d73388d49019b9a0329085de38ced7b0.dir
      size: 32700
      nfiles: 2
    - path: data/normalize
      hash: md5
      md5: c83be4a20805e2f9458cf78d7270031e.dir
      size: 168549
      nfiles: 2
    - path: src/veracity/errors.py
      hash: md5
      md5: 9c2ec9dd249348c3a3a4818f22104582
      size: 188
    - path: src/veracity/sections.py
      hash: md5
      md5: f4fa5dd34119b0f4e06a255e7aec56a0
      size: 1420
    - path: src/veracity/signals
      hash: md5
      md5: bb6c7794baf1fbd9332f490031c3f349.dir
      size: 22277
      nfiles: 11
    - path: src/veracity/study/store.py
      hash: md5
      md5: d87b544e2446dcd50ab24fabb71bda67
      size: 1661
    - path: src/veracity/study/trials.py
      hash: md5
      md5: 1227348a09eb5ae151ad15d2958f4897
      size: 1086
    - path: stages/__init__.py
      hash: md5
      md5: 56d2ef2702de387e5acc867d06de151c
      size: 306
    - path: stages/common.py
      hash: md5
      md5: b8a84343d1dc959968bfe10f588f64c3
      size: 2057
    - path: stages/reshape.py
      hash: md5
      md5: 9d1ff774254319f9675d6a91e10b5e92
      size: 780
    params:
      params.yaml:
        reshape:
          window: 25
    outs:
    - path: data/reshape
      hash: md5
      md5: 87a61a3f48256e5aa61ab7c2dc0bbe61.dir
      size: 117260
      nfiles: 2
  train_cv@linear:
    cmd: cd ../../.. && python -m stages.train_cv linear
    deps:
    - path: ../../../data/reshape
      hash: md5
      md5: 87a61a3f48256e5aa61ab7c2dc0bbe61.dir
      size: 117260
      nfiles: 2
    - path: ../../../src/veracity/errors.py
      hash: md5
      md5: 9c2ec9dd249348c3a3a4818f22104582
      size: 188
    - path: ../../../src/veracity/evaluation
      hash: md5
      md5: baaedbe4edcbb1e6e2a6b576a8db7c45.dir
      size: 35053
      nfiles: 11
    - path: ../../../src/veracity/fingerprint.py
      hash: md5
      md5: 1e07ca8f02ff9711c67ea377ca185fd3
      size: 631
    - path: ../../../src/veracity/kernels
      hash: md5
      md5: dc05df3d254dee3f7073cb4f1408b2e7.dir
      size: 29070
      nfiles: 9
    - path: ../../../src/veracity/models
      hash: md5
      md5: 091c679c432804799aaf7a01e52dc10c.dir
      size: 30358
      nfiles: 15
    - path: ../../../src/veracity/networks
      hash: md5
      md5: 8d5de6fa8959c20f80de800c02718210.dir
      size: 5405
      nfiles: 3
    - path: ../../../src/veracity/sections.py
      hash: md5
      md5: f4fa5dd34119b0f4e06a255e7aec56a0
      size: 1420
    - path: ../../../src/veracity/signals
      hash: md5
      md5: bb6c7794baf1fbd9332f490031c3f349.dir
      size: 22277
      nfiles: 11
    - path: ../../../src/veracity/training
      hash: md5
      md5: 1cea17f3ebb3a81f38e381b50e3a910f.dir
      size: 29820
      nfiles: 11
    - path: ../../../stages/__init__.py
      hash: md5
      md5: 56d2ef2702de387e5acc867d06de151c
      size: 306
    - path: ../../../stages/common.py
      hash: md5
      md5: b8a84343d1dc959968bfe10f588f64c3
      size: 2057
    - path: ../../../stages/fitting.py
      hash: md5
      md5: 2fe6ec8035c76b7061097856ec042f83
      size: 581
    - path: ../../../stages/train_cv.py
      hash: md5
      md5: 48b32a58393057049d355a7784222a9a
      size: 1572
    params:
      ../../../params.yaml:
        cv:
          folds: 10
          repeats: 1
          protocols:
          - strict
          - paper
          flip_labels: 0.0
        linear:
          bins: 12
          penalty: 10
        run.device: cpu
        seed: 0
    outs:
    - path: ../../../data/results/train_cv/linear
      hash: md5
      md5: 93af543acea26654b312a020017658ec.dir
      size: 10604
      nfiles: 3
  prune_sweep:
    cmd: python -m stages.prune_sweep
    deps:
    - path: data/reshape
      hash: md5
      md5: 87a61a3f48256e5aa61ab7c2dc0bbe61.dir
      size: 117260
      nfiles: 2
    - path: src/veracity/errors.py
      hash: md5
      md5: 9c2ec9dd249348c3a3a4818f22104582
      size: 188
    - path: src/veracity/evaluation
      hash: md5
      md5: baaedbe4edcbb1e6e2a6b576a8db7c45.dir
      size: 35053
      nfiles: 11
    - path: src/veracity/fingerprint.py
      hash: md5
      md5: 1e07ca8f02ff9711c67ea377ca185fd3
      size: 631
    - path: src/veracity/kernels
      hash: md5
      md5: dc05df3d254dee3f7073cb4f1408b2e7.dir
      size: 29070
      nfiles: 9
    - path: src/veracity/models
      hash: md5
      md5: 091c679c432804799aaf7a01e52dc10c.dir
      size: 30358
      nfiles: 15
    - path: src/veracity/networks
      hash: md5
      md5: 8d5de6fa8959c20f80de800c02718210.dir
      size: 5405
      nfiles: 3
    - path: src/veracity/pruning
      hash: md5
      md5: d7ca12a86741a72c9ba7147711a0d77a.dir
      size: 17505
      nfiles: 7
    - path: src/veracity/sections.py
      hash: md5
      md5: f4fa5dd34119b0f4e06a255e7aec56a0
      size: 1420
    - path: src/veracity/signals
      hash: md5
      md5: bb6c7794baf1fbd9332f490031c3f349.dir
      size: 22277
      nfiles: 11
    - path: src/veracity/training
      hash: md5
      md5: 1cea17f3ebb3a81f38e381b50e3a910f.dir
      size: 29820
      nfiles: 11
    - path: stages/__init__.py
      hash: md5
      md5: 56d2ef2702de387e5acc867d06de151c
      size: 306
    - path: stages/common.py
      hash: md5
      md5: b8a84343d1dc959968bfe10f588f64c3
      size: 2057
    - path: stages/fitting.py
      hash: md5
      md5: 2fe6ec8035c76b7061097856ec042f83
      size: 581
    - path: stages/prune_sweep.py
      hash: md5
      md5: 8cfd9c2eb865568502a6e9a808aa3349
      size: 1262
    params:
      params.yaml:
        cv:
          folds: 10
          repeats: 1
          protocols:
          - strict
          - paper
          flip_labels: 0.0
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
        fcnn:
          hidden: 4
          learning_rate: 0.006
          batch: 80
          epochs: 20
          pca_bins: 30
        lstm:
          hidden: 4
          learning_rate: 0.1
          batch: 64
          epochs: 20
        models:
        - linear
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
        run.device: cpu
        seed: 0
    outs:
    - path: data/results/prune_sweep
      hash: md5
      md5: 8bf4f5aff27696afbc6e323282e942db.dir
      size: 34
      nfiles: 1
  audit:
    cmd: cd ../../.. && python -m stages.audit
    deps:
    - path: ../../../data/reshape
      hash: md5
      md5: 87a61a3f48256e5aa61ab7c2dc0bbe61.dir
      size: 117260
      nfiles: 2
    - path: ../../../src/veracity/errors.py
      hash: md5
      md5: 9c2ec9dd249348c3a3a4818f22104582
      size: 188
    - path: ../../../src/veracity/evaluation
      hash: md5
      md5: baaedbe4edcbb1e6e2a6b576a8db7c45.dir
      size: 35053
      nfiles: 11
    - path: ../../../src/veracity/fingerprint.py
      hash: md5
      md5: 1e07ca8f02ff9711c67ea377ca185fd3
      size: 631
    - path: ../../../src/veracity/kernels
      hash: md5
      md5: dc05df3d254dee3f7073cb4f1408b2e7.dir
      size: 29070
      nfiles: 9
    - path: ../../../src/veracity/models
      hash: md5
      md5: 091c679c432804799aaf7a01e52dc10c.dir
      size: 30358
      nfiles: 15
    - path: ../../../src/veracity/networks
      hash: md5
      md5: 8d5de6fa8959c20f80de800c02718210.dir
      size: 5405
      nfiles: 3
    - path: ../../../src/veracity/sections.py
      hash: md5
      md5: f4fa5dd34119b0f4e06a255e7aec56a0
      size: 1420
    - path: ../../../src/veracity/signals
      hash: md5
      md5: bb6c7794baf1fbd9332f490031c3f349.dir
      size: 22277
      nfiles: 11
    - path: ../../../src/veracity/training
      hash: md5
      md5: 1cea17f3ebb3a81f38e381b50e3a910f.dir
      size: 29820
      nfiles: 11
    - path: ../../../stages/__init__.py
      hash: md5
      md5: 56d2ef2702de387e5acc867d06de151c
      size: 306
    - path: ../../../stages/audit.py
      hash: md5
      md5: cbf8515ab7735dca2193a7dd2a8dd1aa
      size: 1394
    - path: ../../../stages/common.py
      hash: md5
      md5: b8a84343d1dc959968bfe10f588f64c3
      size: 2057
    - path: ../../../stages/fitting.py
      hash: md5
      md5: 2fe6ec8035c76b7061097856ec042f83
      size: 581
    params:
      ../../../params.yaml:
        audit:
          repeats: 1
          model: linear
          deals: 19
        cv:
          folds: 10
          repeats: 1
          protocols:
          - strict
          - paper
          flip_labels: 0.0
        linear:
          bins: 12
          penalty: 10
        lstm:
          hidden: 4
          learning_rate: 0.1
          batch: 64
          epochs: 20
        run.device: cpu
        seed: 0
    outs:
    - path: ../../../data/results/audit
      hash: md5
      md5: 7c325b2a285de18d7462376fde5cea4b.dir
      size: 3562
      nfiles: 1
  save_model:
    cmd: cd ../../.. && python -m stages.save_model
    deps:
    - path: ../../../data/ingest
      hash: md5
      md5: d73388d49019b9a0329085de38ced7b0.dir
      size: 32700
      nfiles: 2
    - path: ../../../data/reshape
      hash: md5
      md5: 87a61a3f48256e5aa61ab7c2dc0bbe61.dir
      size: 117260
      nfiles: 2
    - path: ../../../src/veracity/errors.py
      hash: md5
      md5: 9c2ec9dd249348c3a3a4818f22104582
      size: 188
    - path: ../../../src/veracity/evaluation
      hash: md5
      md5: baaedbe4edcbb1e6e2a6b576a8db7c45.dir
      size: 35053
      nfiles: 11
    - path: ../../../src/veracity/fingerprint.py
      hash: md5
      md5: 1e07ca8f02ff9711c67ea377ca185fd3
      size: 631
    - path: ../../../src/veracity/kernels
      hash: md5
      md5: dc05df3d254dee3f7073cb4f1408b2e7.dir
      size: 29070
      nfiles: 9
    - path: ../../../src/veracity/models
      hash: md5
      md5: 091c679c432804799aaf7a01e52dc10c.dir
      size: 30358
      nfiles: 15
    - path: ../../../src/veracity/networks
      hash: md5
      md5: 8d5de6fa8959c20f80de800c02718210.dir
      size: 5405
      nfiles: 3
    - path: ../../../src/veracity/pruning
      hash: md5
      md5: d7ca12a86741a72c9ba7147711a0d77a.dir
      size: 17505
      nfiles: 7
    - path: ../../../src/veracity/saved
      hash: md5
      md5: 752218fcaa69add614715413f58c8c8e.dir
      size: 8410
      nfiles: 4
    - path: ../../../src/veracity/sections.py
      hash: md5
      md5: f4fa5dd34119b0f4e06a255e7aec56a0
      size: 1420
    - path: ../../../src/veracity/signals
      hash: md5
      md5: bb6c7794baf1fbd9332f490031c3f349.dir
      size: 22277
      nfiles: 11
    - path: ../../../src/veracity/study/trials.py
      hash: md5
      md5: 1227348a09eb5ae151ad15d2958f4897
      size: 1086
    - path: ../../../src/veracity/training
      hash: md5
      md5: 1cea17f3ebb3a81f38e381b50e3a910f.dir
      size: 29820
      nfiles: 11
    - path: ../../../stages/__init__.py
      hash: md5
      md5: 56d2ef2702de387e5acc867d06de151c
      size: 306
    - path: ../../../stages/common.py
      hash: md5
      md5: b8a84343d1dc959968bfe10f588f64c3
      size: 2057
    - path: ../../../stages/fitting.py
      hash: md5
      md5: 2fe6ec8035c76b7061097856ec042f83
      size: 581
    - path: ../../../stages/save_model.py
      hash: md5
      md5: 2c6f3379b8a66918dd544370791db48c
      size: 1991
    params:
      ../../../params.yaml:
        clean:
          method: tukey
          max_missing: 0.5
          fence: 1.5
          mads: 16
          min_gap_ms: 75
          padding_ms: 50
          low_pass_hz: 4
        cv:
          folds: 10
          repeats: 1
          protocols:
          - strict
          - paper
          flip_labels: 0.0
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
        normalize:
          method: minmax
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
        run.device: cpu
        save:
          model: matched_filter
          prune: none
        seed: 0
        strict:
          frames: 30
    outs:
    - path: ../../../data/model
      hash: md5
      md5: a23085121e4ca2c5288819997c6e1528.dir
      size: 2112
      nfiles: 1
  report:
    cmd: python -m stages.report
    deps:
    - path: data/clean
      hash: md5
      md5: 8f64d5de5f1d9b1300bd8ae831de7d2d.dir
      size: 73424
      nfiles: 2
    - path: data/ingest
      hash: md5
      md5: d73388d49019b9a0329085de38ced7b0.dir
      size: 32700
      nfiles: 2
    - path: data/normalize
      hash: md5
      md5: c83be4a20805e2f9458cf78d7270031e.dir
      size: 168549
      nfiles: 2
    - path: data/results
      hash: md5
      md5: dd117e659a6c058dfe7932b76288436c.dir
      size: 14200
      nfiles: 5
    - path: src/veracity
      hash: md5
      md5: 92968d492d17d21d3dc641e8844ebe69.dir
      size: 342366
      nfiles: 125
    - path: stages/__init__.py
      hash: md5
      md5: 56d2ef2702de387e5acc867d06de151c
      size: 306
    - path: stages/common.py
      hash: md5
      md5: b8a84343d1dc959968bfe10f588f64c3
      size: 2057
    - path: stages/report.py
      hash: md5
      md5: d4fe8163051b432f683b35ed5319c3fc
      size: 2681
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
        clean:
          method: tukey
          max_missing: 0.5
          fence: 1.5
          mads: 16
          min_gap_ms: 75
          padding_ms: 50
          low_pass_hz: 4
        cv:
          folds: 10
          repeats: 1
          protocols:
          - strict
          - paper
          flip_labels: 0.0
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
        fcnn:
          hidden: 4
          learning_rate: 0.006
          batch: 80
          epochs: 20
          pca_bins: 30
        linear:
          bins: 12
          penalty: 10
        lstm:
          hidden: 4
          learning_rate: 0.1
          batch: 64
          epochs: 20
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
        models:
        - linear
        normalize:
          method: minmax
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
        seed: 0
    outs:
    - path: data/report
      hash: md5
      md5: 5d226ca0766acbb4c9221daa9134750a.dir
      size: 121243
      nfiles: 2
    - path: metrics
      hash: md5
      md5: 5a51f94bcf85728e00ed9bb29b7a67f3.dir
      size: 15309
      nfiles: 7
    - path: plots
      hash: md5
      md5: b44b21f8c6d4637979a61e247722552f.dir
      size: 174545
      nfiles: 8
