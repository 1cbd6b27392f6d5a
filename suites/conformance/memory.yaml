description: >
  Touching memory that the library does not own. Every point of every suite has read-only inputs, poison
  around its operands and a guard at one end; these points are called with a guard at each end in turn.
defaults:
  unscaled_twin: true
  twins: few
  type: usual
  layout: [col, row]
  trans: [NN, NT, TN, TT]
  alpha: [1, -2]
  beta: [0, 1, 3]
  guard: both
cases:
  - {name: tiny, m: 1..8, n: 1..8, k: 1..4, sample: 800}
  - {name: small, m: 1..36, n: 1..36, k: 1..36, sample: 750}
  - {name: medium, m: 30..140, n: 30..140, k: 1..140, sample: 100}
  - {name: large, m: 250..300, n: 250..300, k: [5, 70, 259], sample: 12}
  - {name: skinny, shape: [1031x3x5, 3x1031x5, 5x3x1031, 1x515x67, 515x1x67, 7x9x4099], sample: 48}
  - {name: conjugates, type: complex, shape: [3x2x4, 1x21x9, 21x1x9, 37x21x50, 133x131x67], trans: [NC, TC, CN, CT, CC]}
  - {name: aligned, m: 16..128 by 16, n: 16..128 by 16, k: 16..128 by 16, sample: 50}
  - name: padded
    m: 1..70
    n: 1..40
    k: 1..40
    lda: &padded [tight, tight+1, tight+7, aligned-16]
    ldb: *padded
    ldc: *padded
    sample: 450
  - {name: padded-large, m: 129..270, n: 129..270, k: 65..270, ld: [tight+1, aligned-16], sample: 12}
  - name: lines-on-page-ends
    description: Each line of C ends or begins a page, beside one that is read-only, so even rewriting padding unchanged faults.
    m: 1..35
    n: 3..6
    k: [3, 16]
    layout: col
    ldc: 2^17
    sample: 100
  - {name: rows-on-page-ends, m: 3..6, n: 1..35, k: [3, 16], layout: row, ldc: 2^17, sample: 50}
  - name: gaps-between-matrices
    m: 1..24
    n: 1..24
    k: 1..24
    batch: [2, 3]
    ld: [tight, tight+2]
    stride: [tight, tight+1, aligned-16]
    sample: 200
  - {name: scattered-matrices, m: 1..24, n: 1..24, k: 1..24, batch: 3, batching: pointers, sample: 100}
