description: >
  Batched and grouped plumbing. Every matrix has its own data, and every group its own shape, transposes,
  scalars and leading dimensions.
defaults:
  unscaled_twin: true
  twins: few
  type: usual
  layout: [col, row]
  trans: [NN, NT, TN, TT]
  alpha: [1, -2]
  beta: [0, 1, 3]
cases:
  - name: strided
    m: 1..20
    n: 1..20
    k: 1..20
    batch: [1, 2, 3, 5, 8, 17]
    trans: &every [NN, NT, NC, TN, TT, TC, CN, CT, CC]
    ld: [tight, tight+2]
    stride_a: &strides [tight, tight+3, aligned-16]
    stride_b: *strides
    stride_c: *strides
    sample: 350
  - {name: every-count, shape: [3x4x5, 16x16x16], batch: [1..70, 127..129, 255..257, 1025], sample: 100, entry: &native [strided, batched, grouped]}
  - {name: many-small, shape: 4x3x5, batch: [1027, 4099], layout: col, trans: NN, alpha: 1, beta: 1, entry: *native}
  - {name: aligned, m: 16..96 by 16, n: 16..96 by 16, k: 16..96 by 16, batch: [2, 5], sample: 80}
  - {name: large, shape: [150x140x130, 272x256x144], batch: 3, sample: 6}
  - {name: shared-a, shape: &shapes [3x4x5, 1x9x7, 16x32x16, 37x21x50], batch: [2, 5], stride_a: 0, sample: 60}
  - {name: shared-b, shape: *shapes, batch: [2, 5], stride_b: 0, sample: 60}
  - {name: shared-both, shape: *shapes, batch: 3, stride_a: 0, stride_b: 0, sample: 20}
  - name: interleaved
    description: The matrices lie side by side within each line, as attention heads do.
    shape: *shapes
    batch: [2, 5]
    stride_a: &either [tight, interleaved]
    stride_b: *either
    stride_c: *either
    sample: 150
  - {name: pointers, m: 1..40, n: 1..40, k: 1..40, batch: [1, 2, 3, 9], batching: pointers, trans: *every, ld: [tight, tight+2], sample: 200}

  - {name: one-group, groups: [{shape: 7x5x3, batch: 4}]}
  - name: ragged-groups
    groups: [48x16x8, 1x33x17, 33x1x17, {shape: 5x7x3, batch: 3}, 64x72x80, {shape: 17x9x1, batch: 2}, 131x67x35]
  - name: groups-of-one-shape
    description: Only the scalars, transposes and leading dimensions tell these apart.
    trans: NN
    alpha: 1
    beta: 0
    groups:
      - {shape: 8x8x8}
      - {shape: 8x8x8, alpha: -2, batch: 2}
      - {shape: 8x8x8, beta: 3}
      - {shape: 8x8x8, trans: TN}
      - {shape: 8x8x8, trans: NT, batch: 2}
      - {shape: 8x8x8, lda: 16}
      - {shape: 8x8x8, ldb: 24}
      - {shape: 8x8x8, ldc: 32}
  - name: groups-unlike-in-everything
    trans: NN
    alpha: 1
    beta: 0
    groups:
      - &a {shape: 5x9x7, batch: 2, trans: TN, alpha: 2, beta: 1, ld: tight+1}
      - &b {shape: 16x8x24, batch: 1, trans: NT, alpha: -1, beta: 0}
      - &c {shape: 3x21x2, batch: 4, trans: CC, alpha: 1, beta: -2, ldc: tight+5}
      - &d {shape: 13x4x30, batch: 3, trans: NN, alpha: 3, beta: 2, lda: tight+3}
  - {name: groups-that-ignore-inputs, trans: NN, alpha: 1, beta: 0, groups: [*a, {shape: 6x7x8, alpha: 0, beta: 2}, *b, {shape: 9x3x4, alpha: 0}]}
  - name: complex-groups
    type: complex
    trans: NN
    alpha: 1
    beta: 0
    groups: [{shape: 5x9x7, alpha: 1+2i, beta: 1i}, {shape: 8x8x8, trans: CN, alpha: -1i, batch: 2}, {shape: 3x4x9, trans: NC, beta: 2-1i}]
  - name: many-groups
    trans: NN
    alpha: 1
    beta: 0
    entry: grouped
    groups: [
      *b, *a, *c, *a, *d, *d, *d, *d, *b, *a, *d, *a, *d, *d, *a, *d, *c, *b, *a, *c, *a, *a, *a, *a, *d, *b,
      *d, *a, *b, *d, *d, *b, *c, *b, *b, *d, *c, *a, *d, *a, *b, *c, *a, *c, *d, *b, *c, *c, *d, *d, *a, *d,
      *b, *d, *d, *b, *c, *c, *a, *d, *a, *b, *d, *c, *d, *a, *d, *a, *c, *d, *b, *b, *b, *a, *b, *b, *d, *c,
      *c, *d, *c, *a, *d, *b, *b, *d, *a, *d, *c, *b, *d, *d, *c, *d, *c, *a, *c, *d, *a, *b, *b, *b, *a, *c,
      *a, *a, *a, *a, *d, *a, *c, *b, *c, *a, *b, *c, *c, *a, *b, *b, *c, *b, *c, *c, *d, *c, *d, *d, *a, *a,
      *c, *d, *c, *d, *b, *c, *a, *c, *b, *d, *a, *b, *a, *d, *b, *a, *b, *d, *d, *b, *d, *b, *a, *d, *c, *d,
      *a, *c, *b, *b, *a, *c, *a, *a, *c, *c, *b, *d, *c, *b, *a, *a, *b, *d, *b, *a, *d, *b, *c, *a, *b, *d,
      *b, *d, *a, *d, *c, *d, *a, *c, *d, *c, *a, *b, *b, *c, *b, *c, *d, *b, *c, *a, *d, *c, *d, *b, *a, *a,
      *a, *b, *b, *b, *b, *c, *c, *c, *c, *c, *c, *a, *c, *b, *d, *b, *a, *c, *a, *d, *a, *d, *b, *b, *c, *a,
      *d, *a, *b, *a, *c, *c, *c, *a, *d, *c, *a, *a, *c, *a, *a, *a, *d, *a, *a, *b, *b, *d, *b, *a, *d, *b]

  # A mixture of experts: each group has some of the rows of one A and one output.
  - &experts
    name: experts
    type: [f32, f16, bf16]
    layout: row
    trans: [NN, NT]
    alpha: 1
    beta: 0
    stacked: true
    groups: [5x24x40, 0x24x40, 1x24x40, 131x24x40, 64x24x40, 0x24x40]
  - {<<: *experts, name: experts-large, groups: [0x264x136, 257x264x136, 16x264x136, 127x264x136]}
  - {<<: *experts, name: experts-ragged, groups: [3x5x7, 17x5x7, 2x5x7]}
