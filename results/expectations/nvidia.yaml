# The faults of docs/findings.md, as `regressions` meets them on an H200.
version: 1
expectations:
  - &cublas
    reason: Split-K drops the last terms.
    link: https://docs.nvidia.com/cuda/archive/13.4.2/cuda-toolkit-release-notes/index.html
    vendor: cublas
    version: "13.1.0"
    device: H200
    clause: exact
    ids: regressions-cublas/split-k-tail/*
  - {<<: *cublas, vendor: cublaslt}
  - &huge-lda
    <<: *cublas
    reason: A leading dimension past 2^31 bytes faults.
    link: https://docs.nvidia.com/cuda/archive/13.2.0/cuda-toolkit-release-notes/
    clause: completes
    ids: regressions-cublas/huge-lda/f16-to-f32/lda=1073741824/*
  - {<<: *huge-lda, vendor: cublaslt}

  - &own
    reason: int8 drops three terms.
    vendor: cublas
    version: "13.1.0"
    device: H200
    clause: exact
    ids: regressions-cublas/int8-tail/*
  - &one-column
    <<: *own
    reason: The matrix-vector kernels fault on a huge leading dimension.
    clause: completes
    ids: regressions-cublas/huge-ld-one-column/*
  - {<<: *one-column, vendor: cublaslt}
  - <<: *own
    reason: The product is rounded to bf16 before C is added.
    clause: precision
    ids: regressions-cublas/bf16-rounded-twice/*
  - <<: *own
    reason: A complex batch with k = 0 is refused.
    clause: empty
    ids: regressions-cublas/complex-without-depth/cf32/cublasGemmBatchedEx:batched
  - <<: *own
    reason: A and B reach the result at alpha = 0.
    clause: alpha-zero
    ids:
      - regressions-cublas/alpha-zero/f16/*
      - regressions-cublas/alpha-zero-on-device/f32/shape=8x8x8/*
      - regressions-cublas/alpha-zero-on-device/f64/shape=8x8x8/*

  - &own-lt
    <<: *own
    vendor: cublaslt
    reason: A and B reach the result at alpha = 0.
    clause: alpha-zero
    ids:
      - regressions-cublas/alpha-zero/*
      - regressions-cublas/alpha-zero-on-device/f32/shape=8x8x8/*
      - regressions-cublas/alpha-zero-on-device/f64/shape=8x8x8/*
  - <<: *own-lt
    reason: The algorithms that the heuristic offers for an empty output fail to launch.
    clause: empty
    ids: regressions-cublas/no-rows/*
  - <<: *own-lt
    reason: With alpha = 0 and beta = 1, algorithm 13 does not write D.
    clause: exact
    ids: regressions-cublas/copy-to-separate-output/*
  - <<: *own-lt
    reason: The result is rounded to the output type before the bias is added.
    clause: exact
    ids: regressions-cublas/bias-after-rounding/*
  - <<: *own-lt
    reason: GELU's argument is rounded to the output type.
    clause: bound
    ids: regressions-cublas/gelu-after-rounding/*
  - <<: *own-lt
    reason: Emulated f64 keeps one part of a split k when D is apart from C.
    clause: exact
    ids: regressions-cublas/emulated-split-k/*
  - <<: *own
    reason: An empty product with a size past 2^31 fails.
    clause: empty
    ids: regressions-cublas/empty-past-2^31/f32/cublasGemmEx_64:plain
