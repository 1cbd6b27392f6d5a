description: >
  Index and launch limits: counters of 16 bits, grids of 65535 blocks, and offsets of 31 and 32 bits.
  The huge leading dimensions lie on sparse mappings, which take almost no memory.
defaults: {unscaled_twin: true, twins: few, type: usual, trans: [NN, NT, TN, TT], beta: [0, 1]}
cases:
  - {name: past-2^15, shape: [32771x3x2, 3x32771x2, 3x2x32771], layout: [col, row], sample: 12}
  - {name: past-2^16, shape: [65539x3x2, 2x65539x3, 3x2x65539, 65539x1x2, 1x65539x2], beta: 1}
  - {name: past-2^16-aligned, type: [f32, 16-bit, f32@tf32, 8-bit-floats, integers], shape: [65552x16x16, 16x65552x16, 16x16x65552], trans: TN, beta: 0}
  - {name: past-2^19, type: floats, shape: [524291x2x1, 2x524291x1, 2x2x524291], trans: TT, beta: 1}
  - {name: past-2^21, type: floats, shape: [2097155x2x1, 2x2097155x1, 2x2x2097155], trans: NN, beta: 0}
  - name: past-2^21-integers
    description: Such an m or n is left to `stress`, since MKL takes gigabytes for it.
    type: integers
    shape: 1x1x2097155
    trans: NN
    beta: 0
  - {name: many-matrices, shape: 2x3x2, batch: 65539, trans: NN, beta: 1, entry: &native [strided, batched, grouped]}
  - {name: many-matrices-by-pointer, type: [f32, f16], shape: 8x2x2, batch: 65539, batching: pointers, trans: TN, beta: 0, entry: *native}

  # The first value takes offsets past 2^31 bytes, the second past 2^31 elements, the third past 2^32.
  - name: huge-lda
    shape: &shapes [5x17x40, 19x6x18]
    lda: &huge [2^27+1, 200000001, 2^31-1]
    layout: [col, row]
    sample: 16
  - {name: huge-ldb, shape: *shapes, ldb: *huge, layout: [col, row], sample: 16}
  - {name: huge-ldc, shape: *shapes, ldc: *huge, layout: [col, row], sample: 16}
  - {name: huge-ld-blocked, type: blas, shape: 70x67x73, ld: [2^25+1, 2^27+1], beta: 1}
  - {name: huge-ld-vectors, type: blas, shape: [1x9x9, 9x1x9, 1x1x9], ld: 2^30+1, beta: 1}
  - {name: huge-ld-aligned, shape: 16x16x16, ld: 2^28, trans: [NT, TN], beta: 0}
  - {name: huge-lda-aligned, shape: 64x64x8, lda: 2^30, trans: NN, beta: 0}
  - {name: huge-ldb-aligned, shape: 64x64x8, ldb: 2^30, trans: NT, beta: 0}
  - {name: huge-ldc-aligned, shape: 64x8x64, ldc: 2^30, trans: NN, beta: 0}
  - {name: huge-ld-batched, shape: 5x6x7, batch: 2, ld: 2^29+1, batching: pointers, trans: NN, beta: 1}
  - {name: huge-strides, shape: 5x6x7, batch: 5, stride: [2^28+8, 2^30+8, 2^32+8], trans: NN, beta: 1}

  - {name: dense-output, description: Just over 2 GiB., type: bf16, shape: 32776x32771x8, output: in-place, beta: 0, algorithms: first, trans: TN}
