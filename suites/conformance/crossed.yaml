description: >
  Crossed conditions. Real faults need three or four things at once, so each type meets every combination of any
  three or four of the keys that sweep here. Sizes, leading dimensions and scalars share values, so some are equal.
defaults:
  unscaled_twin: true
  twins: few
  type: usual
  layout: [col, row]
  trans: [NN, NT, TN, TT]
  alpha: [1, -2, 3]
  beta: [0, 1, 3]
  lda: &pitches [tight, tight+1, aligned-16]
  ldb: *pitches
  ldc: *pitches
  guard: [end, start]
  cover: 3
cases:
  # Every remainder of 6 and of 8, and whole tiles of each usual width.
  - {name: small, m: &small [1, 2, 7, 11, 12, 21, 22, 32, 48], n: *small, k: *small, lda: &equal [tight, tight+1, 48], ldb: *equal, ldc: *equal, cover: 4}
  - {name: misaligned, m: &other [1, 3, 4, 6, 8, 16, 17, 37], n: *other, k: *other, offset_a: &offsets [0, 1, 2], offset_b: *offsets, offset_c: *offsets}
  - {name: half-aligned, type: complex, half_offset: true, offset: [0, 1], m: &all [1, 2, 7, 16, 37, 131], n: *all, k: *all}
  - {name: conjugates, type: complex, trans: [NC, TC, CN, CT, CC], m: *small, n: *small, k: *small, alpha: [1, i, 1-2i], beta: [0, 1, i, 1-2i]}
  - {name: one-buffer, type: [blas, f16, bf16], alias: true, m: *small, n: *small, k: *small, lda: tight, ldb: tight}
  - {name: batched, m: &few [1, 6, 16, 19], n: *few, k: *few, batch: [1, 2, 6, 19], stride_a: &strides [0, tight, tight+3], stride_b: *strides, stride_c: [tight, tight+3]}

  # A size class for each dimension, both whole and with a remainder.
  - {name: size-classes, m: &classes [1, 5, 38, 64, 131, 192], n: *classes, k: *classes}
  - {name: size-classes-misaligned, m: &some [3, 64, 77], n: *some, k: *some, offset_a: [0, 1], offset_b: [0, 1], offset_c: [0, 1]}
  - {name: large, type: [f32, f64, cf32, f16, bf16, i8], m: &large [263, 384, 522], n: *large, k: *large, cover: 2}
  - {name: large-misaligned, type: [f32, f64, cf32, f16, bf16, i8], m: &each [161, 162, 163, 164, 176], n: *each, k: *each, offset: 1, cover: 2}
  - {name: medium-misaligned, type: [f32, f64, cf32, f16, bf16, i8], m: &medium [65, 66, 67, 68, 80], n: *medium, k: *medium, offset: 1, cover: 2}
  - {name: registers-and-flags, context: [junk-registers, clear-flags], m: *small, n: *small, k: *small, guard: end, unscaled_twin: false}

  # Every cache block full at once, and the shapes of decoding.
  - &blocks
    name: full-blocks
    type: [f32, f64, bf16]
    shape: [520x4200x1030, 4200x520x1030, 264x16400x400, 64x1536x14688]
    layout: col
    cover: 1
  # One very long dimension, with each transpose, and with callers that may share a buffer for it.
  - {<<: *blocks, name: longest, type: cf64, shape: [2097155x1x2, 1x2097155x2, 2x1x2097155, 1x2x2097155], trans: [NN, CN, NC], lda: tight, ldb: tight, ldc: tight, alpha: 1, beta: 1, guard: end, cover: 2}
  - {<<: *blocks, name: long-and-concurrent, type: [f32, f64], shape: [70001x8x16, 8x70001x16, 8x16x70001], callers: 3, repeat: 6, unscaled_twin: false}
