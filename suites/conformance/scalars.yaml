description: >
  Special scalars. Each fast path restates the rules for 0 and 1, so they are crossed with every class of
  size. Whatever must be ignored holds NaN.
defaults:
  twins: few
  type: usual
  layout: [col, row]
  trans: [NN, NT, TN, TT]
  alpha: [0, 1, -2]
  beta: [0, 1, 3]
cases:
  - name: each-size-class
    shape: &classes [1x1x1, 3x2x4, 8x8x8, 1x37x21, 37x1x21, 21x37x1, 16x32x16, 35x19x67]
  - {name: more-values, shape: *classes, alpha: [-1, 1, 2], beta: [-1, 0, 2], sample: 150}
  - {name: remainders, m: 1..70, n: 1..70, k: 1..40, ld: [tight, tight+3], sample: 500}
  - {name: blocked, shape: [64x64x64, 133x131x137, 9x7x2051, 515x517x5], layout: col, trans: [NN, TT]}
  - {name: blocked-mixed, shape: [64x64x64, 133x131x137], layout: row, trans: [NT, TN], alpha: [1, -2], beta: [0, 3]}
  - {name: large, shape: 291x277x263, trans: [NN, TT], layout: col}
  - {name: larger, shape: 521x515x519, trans: NN, layout: col, alpha: [0, -2], beta: [0, 3]}
  - {name: batched, shape: [3x2x4, 16x32x16, 35x19x67], batch: 3}
  - {name: fractions, type: floats, shape: *classes, alpha: [0.5, -0.25, 1], beta: [0, 0.5, -1.5], sample: 100}

  - name: complex
    description: A zero or unit real part does not make a scalar zero or one.
    type: complex
    shape: *classes
    trans: [NN, NT, TN, CN, NC, CC]
    alpha: &complex [0, 1, 1i, -2i, 1+2i, 2-3i]
    beta: *complex
    sample: 1200
  - {name: complex-blocked, type: complex, shape: [133x131x137, 9x7x2051], alpha: *complex, beta: *complex, sample: 60}
  - {name: complex-large, type: complex, shape: 291x277x263, alpha: [1i, 1+2i], beta: [1i, 1+2i], trans: NN, layout: col}
  - {name: complex-batched, type: complex, shape: 5x6x7, batch: 3, alpha: *complex, beta: *complex, trans: NN}

  - name: all-their-bits
    description: Each output is alpha or beta times a power of two, so a scalar that was narrowed shows exactly.
    type: floats
    data: mantissa
    shape: &few [4x5x3, 1x37x21, 37x1x21, 48x32x16, 133x131x67]
    alpha: [1, 0.7, -1.6640625]
    beta: [0, 1.3, 1.6640625]
    sample: 60
  - {name: all-their-bits-batched, type: floats, data: mantissa, shape: 16x16x16, batch: 2, alpha: 0.7, beta: 1.3, layout: col}
  - {name: all-their-bits-complex, type: complex, data: mantissa, shape: *few, alpha: [1, 0.7-0.9i], beta: [0, 1.3-1.1i], sample: 30}
  - name: nearly-zero-or-one
    type: [blas, bf16-to-f32, f16-to-f32]
    data: mantissa
    shape: *few
    alpha: [1, 1.0000001192092896, 2^-70, 2^70]
    beta: [0, 0.99999994039535522, 2^-70]
    sample: 60
  - name: beyond-f32
    type: [f64, cf64]
    data: mantissa
    shape: *few
    alpha: [1, 1.0000000000000002, 1e-200, 1e200]
    beta: [0, 0.9999999999999999, 1e-200]
    sample: 60
  - {name: inexact, type: floats, shape: *classes, alpha: 0.7, beta: [0, 1.3], sample: 40}
