description: >
  Size thresholds, blocking and split-K. Libraries change method at limits on one dimension or on the
  volume, so each is taken across the usual limits, with remainders.
defaults:
  unscaled_twin: {layout: [col, row], ld: [tight, aligned-16]}
  twins: few
  type: usual
  layout: [col, row]
  trans: [NN, NT, TN, TT]
  alpha: [1, -2]
  beta: [0, 1, 3]
cases:
  - name: long-m
    m: &long [191..193, 255..257, 319..321, 383..385, 511..513, 767..769, 1023..1025, 1537, 2047..2049, 4095..4097, 8193, 16387]
    n: &short [1..9, 13, 16, 17]
    k: *short
    sample: 150
  - {name: long-n, m: *short, n: *long, k: *short, sample: 150}
  - {name: long-k, m: *short, n: *short, k: *long, sample: 200}
  - name: long-m-blocked
    m: &longer [385, 513, 1025, 2051, 4099]
    n: &block [33, 48, 65]
    k: *block
    sample: 16
  - {name: long-n-blocked, m: *block, n: *longer, k: *block, sample: 16}
  - {name: long-k-blocked, m: [33, 65, 97], n: [33, 65, 97], k: *longer, sample: 24}
  - name: flat
    m: &wide [257, 300, 515, 1027]
    n: *wide
    k: [1, 2, 3, 8, 17]
    sample: 16
  - {name: few-columns, m: *wide, n: [2, 3, 5, 8, 17], k: *wide, sample: 16}
  - {name: few-rows, m: [2, 3, 5, 8, 17], n: *wide, k: *wide, sample: 16}

  - {name: volume, m: 20..260, n: 20..260, k: 20..260, sample: 70}
  - {name: large, shape: 331x347x389, layout: col, alpha: -2, beta: 3, unscaled_twin: {layout: [col, row]}}
  - {name: larger, shape: 517x523x529, layout: col, trans: [NT, TN], alpha: -2, beta: 3, unscaled_twin: {layout: [col, row]}}
  - {name: largest, type: [f32, f64, cf32, 16-bit, f32@tf32], shape: 1031x1027x1029, layout: col, trans: NN, alpha: 1, beta: 1, unscaled_twin: {layout: [col, row]}}
  - {name: largest-aligned, type: [f32, f16, bf16, f32@tf32, e4m3, i8], shape: 1040x1056x1072, layout: col, trans: TN, alpha: 1, beta: 0, unscaled_twin: {layout: [col, row]}}

  # Few outputs and a long k make a library split k. The split rarely divides it.
  - {name: split-k, m: 1..16, n: 1..16, k: 200..5000, sample: 180}
  - {name: split-k-long, m: 1..8, n: 1..8, k: 5000..70000, sample: 20}
  - name: split-k-tiles
    m: [24, 32, 64]
    n: [16, 32, 64]
    k: [513..9000 by 128, 640..9000 by 512, 767..9000 by 512, 530..9000 by 333]
    sample: 32
  - name: split-k-matrix-units
    description: One past, on, and one before a multiple of the usual stage depths.
    type: [16-bit, f32@tf32]
    m: [64, 128]
    n: 64
    k: [1025..17000 by 64, 1024..17000 by 512, 1087..17000 by 512]
    layout: col
    ld: aligned-8
    offset: 0
    sample: 64
  - {name: split-k-dense, type: f16, m: [8, 64], n: [8, 64], k: 500..17000, layout: col, alpha: 1, beta: 0, sample: 4000}
  - {name: split-k-8-bit, type: [8-bit-floats, integers], m: [16, 64], n: [16, 64], k: 1040..17000 by 16, trans: TN, layout: col, alpha: 1, beta: [0, 1], sample: 40}

  # With one row or one column, a library calls its matrix-vector code, and ld becomes a step.
  - name: one-row
    unscaled_twin: true
    m: 1
    n: &vector [1..20, 31..33, 64, 129, 300]
    k: *vector
    trans: &every [NN, NT, NC, TN, TT, TC, CN, CT, CC]
    lda: &padded [tight, tight+3]
    ldb: *padded
    ldc: *padded
    sample: 500
  - {name: one-column, m: *vector, n: 1, k: *vector, trans: *every, lda: *padded, ldb: *padded, ldc: *padded, sample: 500, unscaled_twin: true}
  - {name: outer-product, m: *vector, n: *vector, k: 1, trans: *every, lda: *padded, ldb: *padded, ldc: *padded, sample: 300, unscaled_twin: true}
  - {name: long-vectors, shape: [1x1031x1029, 1031x1x1029, 1x5003x40, 5003x1x40, 1x1x20011], ld: *padded, sample: 24, unscaled_twin: true}
  - {name: batched, shape: [515x5x9, 5x515x9, 6x7x2565, 1x70x300, 70x1x300, 131x133x137], batch: 3, sample: 30}
