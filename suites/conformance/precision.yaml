description: >
  Precision and range. Small integers cannot show a library that narrows its inputs or its sums, so these
  points use the other kinds of data, at sizes that reach each kind of kernel.
defaults:
  unscaled_twin: true
  twins: few
  type: floats
  layout: [col, row]
  trans: [NN, NT, TN, TT]
  beta: [0, 1]
cases:
  - {name: mantissa, type: usual, data: mantissa, m: 1..70, n: 1..70, k: 1..70, alpha: [1, -2], sample: 150}
  - name: mantissa-classes
    type: usual
    data: mantissa
    shape: &classes [2x2x2, 1x67x131, 67x1x131, 1x1x515, 33x35x1, 64x48x80, 16x16x4112, 5x7x20011]
    sample: 32
  - {name: mantissa-blocked, type: usual, data: mantissa, shape: &blocked [144x144x144, 261x259x263], layout: col, beta: 1, sample: 5}
  - {name: mantissa-large, type: usual, data: mantissa, shape: 528x512x544, layout: col, trans: TN, beta: 0}
  - {name: mantissa-largest, type: [f32, f64], data: mantissa, size: 1024, layout: col, trans: NN, beta: 0}
  # Emulation may be for one type alone, and may begin only where it pays.
  - &largest {name: mantissa-largest-others, type: [cf32, 16-bit, integers], data: mantissa, size: 1024, layout: col, trans: TN, beta: 0, unscaled_twin: false}
  - {<<: *largest, name: mantissa-2048, type: f32, size: 2048}
  - {<<: *largest, name: accumulator-largest, type: [f32, 16-bit], data: accumulator}
  - {<<: *largest, name: spread-largest-complex, type: complex, data: spread}
  - {name: mantissa-batched, type: usual, data: mantissa, shape: &batched [5x6x7, 64x48x80], batch: [2, 17], sample: 8}

  - {name: accumulator, type: usual, data: accumulator, m: 1..40, n: 1..40, k: 1..600, sample: 60}
  - {name: accumulator-classes, type: usual, data: accumulator, shape: *classes, sample: 48}
  - {name: accumulator-blocked, type: usual, data: accumulator, shape: [144x144x1040, 261x259x263], sample: 4}
  - {name: accumulator-full-reduction, type: [f16, bf16], math: full-reduction, data: accumulator, shape: *classes, sample: 32}
  - {name: accumulator-batched, type: usual, data: accumulator, shape: *batched, batch: 2, sample: 6}

  - {name: spread, data: spread, m: 1..70, n: 1..70, k: 2..70, sample: 80}
  - {name: spread-classes, data: spread, shape: *classes, sample: 32}
  - {name: spread-blocked, data: spread, shape: [128x128x128, 256x256x256, 261x259x263], layout: col, beta: 0}
  - {name: spread-large, data: spread, size: 512, layout: col, trans: NN, beta: 0}
  - {name: spread-largest, type: [f32, f64], data: spread, size: 1024, layout: col, trans: NN, beta: 0}
  - {name: spread-batched, data: spread, shape: *batched, batch: 2, sample: 6}

  - {name: real, data: real, m: 1..70, n: 1..70, k: [1..8, 33, 70], alpha: [1, 0.75], beta: [0, 1, -1.25], sample: 150}
  - {name: real-classes, data: real, shape: *classes, sample: 32}
  - {name: real-blocked, data: real, shape: *blocked, sample: 4}
  - {name: real-flat, data: real, shape: 528x512x16, sample: 2}
  - {name: real-batched, data: real, shape: *batched, batch: 2, sample: 6}
  - {name: positive, data: positive, shape: *classes, sample: 32}
  - {name: pedantic, type: [blas, f16-to-f32], math: pedantic, data: mantissa, shape: *classes, sample: 16}

  - {name: specials, data: specials, m: 1..40, n: 1..40, k: 1..40, alpha: [1, -2], beta: [0, 1, 3], sample: 150}
  - {name: specials-classes, data: specials, shape: *classes, sample: 24}
  - {name: specials-blocked, data: specials, shape: *blocked, sample: 4}
  - {name: specials-batched, data: specials, shape: *batched, batch: 2, sample: 6}
  - {name: overflow, data: overflow, shape: *classes, alpha: [1, -1], beta: 0, sample: 40}
  - {name: overflow-blocked, data: overflow, shape: *blocked, beta: 0, sample: 2}
  - {name: overflow-batched, data: overflow, shape: *batched, batch: 2, beta: 0, sample: 4}
  - {name: subnormals, data: subnormals, m: 1..24, n: 1..24, k: 1..24, beta: [0, 1, 3], sample: 60}
  - {name: subnormals-classes, data: subnormals, shape: [1x67x131, 67x1x131, 64x48x80, 5x7x1031], sample: 16}
  - {name: subnormals-blocked, data: subnormals, shape: 144x144x144, sample: 2}
  - {name: subnormals-batched, data: subnormals, shape: [5x6x7, 16x16x16], batch: 2, sample: 6}
