schema: '2.0'
stages:
  plan:
    cmd: python -m stages plan
    outs:
    - path: data/plan
      hash: md5
      md5: bda473295a3a0d96aea382a08a43f1e2.dir
      size: 50880
      nfiles: 12
  demo:
    cmd: python -m stages demo
    deps:
    - path: data/plan/demo.json
      hash: md5
      md5: 14fdb1363ec0e71f34b68f821779e2c3
      size: 106
    outs:
    - path: data/demo
      hash: md5
      md5: d752d70a4bae122e0d7b256159acdfc0.dir
      size: 52
      nfiles: 1
  ingest:
    cmd: python -m stages ingest
    deps:
    - path: data/demo
      hash: md5
      md5: d752d70a4bae122e0d7b256159acdfc0.dir
      size: 52
      nfiles: 1
    - path: data/plan/ingest.json
      hash: md5
      md5: dc66d764d74dd4917ac769487bba5f48
      size: 4894
    outs:
    - path: data/ingest
      hash: md5
      md5: 951c52deee9583674ab9e28f688d7e49.dir
      size: 15253
      nfiles: 1
  effect:
    cmd: python -m stages effect
    deps:
    - path: data/ingest
      hash: md5
      md5: 951c52deee9583674ab9e28f688d7e49.dir
      size: 15253
      nfiles: 1
    - path: data/plan/effect.json
      hash: md5
      md5: 5b1266a34671742b6f25476e5b4ee0c1
      size: 4375
    outs:
    - path: data/results/effect
      hash: md5
      md5: 1b35d30f27f9a7294d2fe38fe3888bb8.dir
      size: 68378
      nfiles: 1
  robustness:
    cmd: python -m stages robustness
    deps:
    - path: data/ingest
      hash: md5
      md5: 951c52deee9583674ab9e28f688d7e49.dir
      size: 15253
      nfiles: 1
    - path: data/plan/robustness.json
      hash: md5
      md5: 3e4bc698034bd0c190864e677a996b1d
      size: 4775
    - path: data/results/effect
      hash: md5
      md5: 1b35d30f27f9a7294d2fe38fe3888bb8.dir
      size: 68378
      nfiles: 1
    outs:
    - path: data/results/robustness
      hash: md5
      md5: a82b8f4f092e6e7fff119a3ed98b8e22.dir
      size: 3976
      nfiles: 1
  clean:
    cmd: python -m stages clean
    deps:
    - path: data/ingest
      hash: md5
      md5: 951c52deee9583674ab9e28f688d7e49.dir
      size: 15253
      nfiles: 1
    - path: data/plan/clean.json
      hash: md5
      md5: 1f7f313e07bebf3e933e05c7387734c0
      size: 2736
    outs:
    - path: data/clean
      hash: md5
      md5: 2b123f2022cd86783ed6121d4fe80430.dir
      size: 53808
      nfiles: 2
  normalize:
    cmd: python -m stages normalize
    deps:
    - path: data/clean
      hash: md5
      md5: 2b123f2022cd86783ed6121d4fe80430.dir
      size: 53808
      nfiles: 2
    - path: data/plan/normalize.json
      hash: md5
      md5: b239f5f8b81c0a61443416cff1984e66
      size: 1364
    outs:
    - path: data/normalize
      hash: md5
      md5: 36f095445bdf93cc5fda1ef8a16ccbe9.dir
      size: 85261
      nfiles: 1
  reshape:
    cmd: python -m stages reshape
    deps:
    - path: data/normalize
      hash: md5
      md5: 36f095445bdf93cc5fda1ef8a16ccbe9.dir
      size: 85261
      nfiles: 1
    - path: data/plan/reshape.json
      hash: md5
      md5: b773bbb805f299f2601e0a4c5e89cbaf
      size: 1164
    outs:
    - path: data/reshape
      hash: md5
      md5: c5cdb5660adf2a5d79f1709e4961b91b.dir
      size: 43656
      nfiles: 1
  train_cv@linear:
    cmd: python -m stages train_cv linear
    deps:
    - path: data/plan/train_cv@linear.json
      hash: md5
      md5: 7a10ab023a07326dd693ca98aec3a984
      size: 3095
    - path: data/reshape
      hash: md5
      md5: c5cdb5660adf2a5d79f1709e4961b91b.dir
      size: 43656
      nfiles: 1
    outs:
    - path: data/results/train_cv/linear
      hash: md5
      md5: cd99a97d10f31fc30da6ceacb2e12516.dir
      size: 9448
      nfiles: 1
  prune_sweep:
    cmd: python -m stages prune_sweep
    deps:
    - path: data/plan/prune_sweep.json
      hash: md5
      md5: 412bbb24e10cd06af82a10ee662f8495
      size: 5369
    - path: data/reshape
      hash: md5
      md5: c5cdb5660adf2a5d79f1709e4961b91b.dir
      size: 43656
      nfiles: 1
    outs:
    - path: data/results/prune_sweep
      hash: md5
      md5: 6b33e1e64eb2f890b5487e9a6925798e.dir
      size: 19
      nfiles: 1
  audit:
    cmd: python -m stages audit
    deps:
    - path: data/ingest
      hash: md5
      md5: 951c52deee9583674ab9e28f688d7e49.dir
      size: 15253
      nfiles: 1
    - path: data/plan/audit.json
      hash: md5
      md5: 2a58b69e58b952af1e16c44a1669f23a
      size: 5163
    - path: data/reshape
      hash: md5
      md5: c5cdb5660adf2a5d79f1709e4961b91b.dir
      size: 43656
      nfiles: 1
    outs:
    - path: data/results/audit
      hash: md5
      md5: 5f4c2d6845891654ce8bf2adeb2b7cbf.dir
      size: 648
      nfiles: 1
  save_model:
    cmd: python -m stages save_model
    deps:
    - path: data/clean
      hash: md5
      md5: 2b123f2022cd86783ed6121d4fe80430.dir
      size: 53808
      nfiles: 2
    - path: data/plan/save_model.json
      hash: md5
      md5: e0e7f9aa0abac4e2d3a4735703d45da0
      size: 9609
    outs:
    - path: data/model
      hash: md5
      md5: 4f7527f6334010cbb46e74f55a1dd605.dir
      size: 1952
      nfiles: 1
  report:
    cmd: python -m stages report
    deps:
    - path: data/clean
      hash: md5
      md5: 2b123f2022cd86783ed6121d4fe80430.dir
      size: 53808
      nfiles: 2
    - path: data/ingest
      hash: md5
      md5: 951c52deee9583674ab9e28f688d7e49.dir
      size: 15253
      nfiles: 1
    - path: data/plan/report.json
      hash: md5
      md5: a3f05adaf379abd14ad172ce2e7c0c7b
      size: 8230
    - path: data/results
      hash: md5
      md5: 65e62313d924ecea06e34b9bf933acff.dir
      size: 82469
      nfiles: 5
    outs:
    - path: data/report
      hash: md5
      md5: 3ec283dbeabca5cf53c34feff3571627.dir
      size: 59175
      nfiles: 4
    - path: metrics
      hash: md5
      md5: 0e49e2cab3c1f62a5c474ce3d1a59f25.dir
      size: 70524
      nfiles: 10
    - path: plots
      hash: md5
      md5: 6b66ce857215f7b08a84e0dbacaf3f2b.dir
      size: 136731
      nfiles: 18
