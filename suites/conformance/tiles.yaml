description: >
  Tile and k remainders. A kernel covers whole tiles and leaves the rest to other code, so every
  remainder of m, n and k is tried, alone and together, with data that depends on position.
defaults:
  unscaled_twin: true
  twins: few
  type: usual
  layout: [col, row]
  trans: [NN, NT, TN, TT]
  alpha: [1, -2]
  beta: [0, 1, 3]
cases:
  # A kernel that has no scalars often takes one layout, and sizes or strides that are multiples of 16.
  - {name: every-m, m: 1..136, n: 13, k: 11, layout: col, alpha: 1, beta: 1, unscaled_twin: {<<: &any {layout: [col, row], ld: [tight, aligned-16]}, n: [13, 32], k: [11, 32]}}
  - {name: every-n, m: 13, n: 1..136, k: 11, layout: col, alpha: 1, beta: 0, unscaled_twin: {<<: *any, m: [13, 32], k: [11, 32]}}
  - {name: every-k, m: 19, n: 13, k: 1..136, layout: col, alpha: -2, beta: 3, unscaled_twin: {<<: *any, m: [19, 32], n: [13, 32]}}
  - {name: tiny, m: 1..9, n: 1..9, k: 1..9, ld: [tight, tight+1], sample: 1200}
  - {name: small, m: 1..40, n: 1..40, k: 1..40, ld: [tight, tight+3], sample: 1500}
  - {name: medium, m: 1..140, n: 1..140, k: 1..140, ld: [tight, tight+5], sample: 350}
  - {name: past-64, m: 64..96, n: 64..96, k: 64..96, sample: 150}
  - {name: past-128, m: 128..160, n: 128..160, k: 128..160, sample: 48}
  - {name: past-256, m: 256..288, n: 256..288, k: 256..288, sample: 14}

  # GPUs keep their fastest kernels, and the 8-bit types, for aligned operands.
  - {name: aligned, m: 16..160 by 16, n: 16..160 by 16, k: 16..160 by 16, sample: 150}
  - name: aligned-with-remainders
    m: 1..140
    n: 1..140
    k: 1..140
    ld: aligned-16
    offset: 0
    sample: 220
  - name: misaligned
    m: [1..9, 15, 16, 17, 32, 33, 64, 72]
    n: [1..9, 16, 24, 33, 64]
    k: [1, 3, 8, 16, 33, 64]
    ld: [tight, aligned-16]
    offset_a: [0, 1, 2, 3, 4]
    offset_b: [0, 1, 2, 3, 4]
    offset_c: [0, 1, 2, 3, 4]
    sample: 600
  - {name: misaligned-large, shape: [128x128x128, 264x136x72], offset: [1, 2, 4], sample: 12}
  - {name: batched, m: 1..70, n: 1..70, k: 1..70, batch: 2, sample: 160}

  # GPUs have hundreds of kernels for these types, and the speed to spare.
  - {name: dense-ragged, type: &gpu [f16, f32@tf32], m: 1..272, n: 1..272, k: 1..272, ld: [tight, aligned-8], offset: 0, sample: 12000}
  - {name: dense-aligned, type: *gpu, m: 8..528 by 8, n: 8..528 by 8, k: 8..528 by 8, sample: 4000}
