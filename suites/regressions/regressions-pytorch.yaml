suite: regressions-pytorch
description: Faults of PyTorch's own products. One more is in `stress`.
defaults: {layout: row}
cases:
  - name: batch-without-depth
    description: baddbmm gives zeros, not beta C, when k is 0. In a development build of 1.5.
    source: https://github.com/pytorch/pytorch/issues/33467 (PyTorch 33467)
    type: f32
    shape: 1x1x0
    batch: 2
    beta: 1
  - name: alpha-ignored
    description: baddbmm on Arm gives the same result whatever alpha is. Reported in September 2024; 2.3.1 is right.
    source: https://github.com/pytorch/pytorch/issues/136299 (PyTorch 136299)
    type: f16
    trans: NT
    shape: 1x5x128
    batch: 64
    stride_b: interleaved
    alpha: [0.1, 0.2]
  - name: compiled-addmm-reads-c
    description: Compiled for CUDA, addmm multiplies its input by a beta of 0, so a NaN there reaches the result. Eager is right.
    source: Found by gemm-cts in PyTorch 2.11.0 on an H200.
    type: f32
    shape: 4x3x2
  - name: output-scale-ignored
    description: On CUDA, _scaled_mm ignores scale_result. From 2.10 until a fix of July 2026.
    source: https://github.com/pytorch/pytorch/issues/190449 (PyTorch 190449)
    type: e4m3-to-e4m3
    trans: NT
    size: 16
    scale_a: 1
    scale_b: 1
    scale_d: 0.25
  - name: addmm-of-one-row
    description: On CUDA, addmm with beta 1 fails on a single row that is stored by columns.
    source: Found by gemm-cts in PyTorch 2.11.0 on an H200.
    type: bf16
    layout: col
    trans: NT
    shape: 1x272x1040
    beta: 1
