description: >
  Layouts, transposes, conjugates and aliasing, in full cross product, with m, n, k and every leading
  dimension unequal.
defaults:
  unscaled_twin: true
  twins: few
  type: usual
  layout: [col, row]
  transa: [N, T, C]
  transb: [N, T, C]
  lda: tight+1
  ldb: tight+6
  ldc: tight+11
  beta: 1
cases:
  - {name: small, shape: [3x5x7, 7x3x5, 37x21x50], beta: [0, 1]}
  - {name: square, size: [4, 32], ld: tight}
  - {name: aligned, shape: 48x16x80, lda: tight+16, ldb: tight+64, ldc: tight+96}
  - {name: blocked, shape: [150x131x170, 9x14x1031]}
  - {name: large, type: [blas, f16, bf16-to-f32], shape: 275x259x291}
  - {name: batched, shape: [3x5x7, 37x21x50], batch: 2}
  - {name: mixed, shape: [3x5x7, 37x21x50], layout: col, layout_a: [col, row], layout_b: [col, row], layout_c: [col, row]}
  - name: conjugates
    type: complex
    m: 1..70
    n: 1..70
    k: 1..70
    trans: [NC, TC, CN, CT, CC]
    ld: [tight, tight+2]
    alpha: [1, 1+2i]
    beta: [0, 1, 2-1i]
    sample: 400

  - name: one-buffer
    description: A and B are one matrix, which tempts a library to compute half of a symmetric result.
    type: &alike [floats, i8]
    alias: true
    shape: [4x4x4, 9x9x5, 7x12x10, 48x48x32]
    ld: [tight, tight+16]
    beta: [0, 1]
    sample: 200
  - {name: one-buffer-large, type: *alike, alias: true, shape: [144x144x144, 272x272x80], trans: [NN, NT, TN, NC, CN], layout: col, ld: tight}
  - {name: one-buffer-batched, type: *alike, alias: true, shape: 16x16x16, batch: 3, ld: tight}

  - name: output-in-place
    description: Elsewhere an API that has a D gets one.
    output: in-place
    shape: &shapes [3x5x7, 48x16x80, 144x128x160, 16x16x4112]
    ld: aligned-16
    beta: [0, 1, 3]
    sample: 60
  - {name: output-apart, output: separate, shape: *shapes, ld: aligned-16, ldd: [tight+16, tight+3], beta: [0, 1, 3], sample: 60}

  # Strides that BLAS cannot express, and arrays can.
  - &strides
    name: no-unit-stride
    type: [f32, f64, cf32, f16, bf16, f32@tf32, i8]
    shape: [3x5x7, 1x9x4, 37x21x50, 48x16x80, 150x131x170]
    transa: [N, T]
    transb: [N, T]
    ld: [tight, tight+1]
    beta: [0, 1]
    step_a: [1, 2]
    step_b: [1, 3]
    step_c: 2
    sample: 60
  - {<<: *strides, name: no-unit-stride-in-a, step_a: 2, step_c: 1}
  - {<<: *strides, name: no-unit-stride-in-b, step_a: 1, step_b: 3, step_c: 1}
  - <<: *strides
    name: negative-strides
    step_a: [1, -1, -2]
    step_b: [1, -1, 3]
    step_c: [1, -1, -2]
    flip_a: [false, true]
    flip_b: [false, true]
    flip_c: [false, true]
    sample: 160
  - {<<: *strides, name: no-unit-stride-batched, shape: [3x5x7, 37x21x50], batch: 3, flip_a: [false, true], sample: 40}
  - name: broadcast
    type: [f32, f64, cf32, f16, bf16, f32@tf32, i8]
    shape: [3x5x7, 48x16x80]
    transa: [N, T]
    transb: [N, T]
    ld: tight
    beta: 0
    batch: 3
    stride_a: [0, tight]
    stride_b: [0, tight]
    sample: 40
