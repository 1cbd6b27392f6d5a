description: >
  State and threads: whatever a library keeps from one call to the next, or shares between callers.
defaults:
  unscaled_twin: true
  twins: few
  type: usual
  layout: [col, row]
  trans: [NN, NT, TN, TT]
  beta: [0, 1]
cases:
  - name: same-call-again
    description: Real values, so that another order of summation gives other bits.
    data: real
    repeat: 4
    shape: &classes [5x7x9, 1x67x131, 67x1x131, 37x21x50, 64x48x80, 16x16x4112, 5x7x9001]
    sample: 28
  - {name: same-call-again-blocked, data: real, repeat: 3, shape: &blocked [144x128x160, 261x259x133], sample: 3}
  - {name: same-call-again-batched, data: real, repeat: 3, shape: &batched [5x7x9, 32x16x528], batch: 5, sample: 4}

  - {name: same-buffers-new-contents, rounds: 3, shape: *classes, sample: 56}
  - {name: same-buffers-new-contents-blocked, rounds: 2, shape: *blocked, sample: 8}
  - {name: same-buffers-new-contents-batched, rounds: 2, shape: *batched, batch: 3, sample: 6}

  - name: same-shape-other-arguments
    description: Neighbouring points differ in one argument, which a cached plan or generated kernel may not notice.
    shape: [5x7x9, 16x16x16]
    layout: col
    trans: [NN, NT, NC, TN, CN]
    alpha: [1, -2, 2]
    beta: [0, 1, 3]
    ld: [32, 48]
  - {name: same-shape-other-transposes, size: 8, layout: [col, row], transa: [N, T, C], transb: [N, T, C], beta: 1}
  - {name: same-shape-other-alpha, shape: 5x7x9, layout: col, trans: NN, alpha: [1, -2, 2], beta: 1}

  - {name: after-nan, after: nan, m: 1..70, n: 1..70, k: 1..70, sample: 120}
  - {name: after-nan-classes, after: nan, shape: [1x67x131, 67x1x131, 64x48x80, 5x7x1031], sample: 16}
  - {name: after-nan-blocked, after: nan, shape: *blocked, sample: 3}
  - {name: after-nan-batched, after: nan, shape: *batched, batch: 3, sample: 4}

  - {name: concurrent-callers, callers: 4, repeat: 8, shape: [37x21x50, 64x48x80, 1x267x131, 16x16x2064], sample: 6}
  - {name: concurrent-callers-tiny, callers: 4, repeat: 300, shape: 7x6x8, sample: 2}
  - {name: many-callers, type: f64, callers: 96, context: new-thread, repeat: 2, size: 80, layout: col, trans: NN, beta: 1, algorithms: first}
  - {name: rare-race, description: For one call in 8000., type: f64, callers: 8, repeat: 2500, size: 40, layout: col, trans: NN, beta: 0, algorithms: first}
  - {name: concurrent-callers-blocked, callers: 3, repeat: 4, shape: 144x128x160, sample: 2}
  - {name: concurrent-callers-batched, callers: 3, repeat: 8, shape: 32x16x48, batch: 9, sample: 2}

  - name: library-threads
    threads: [1, 2, 3, 4, 7]
    m: [3, 65, 131, 259]
    n: [3, 67, 133, 257]
    k: [5, 71, 263]
    beta: [0, 1, 3]
    sample: 40
  - {name: library-threads-long-k, threads: [1, 2, 3, 4], shape: 9x7x20011, beta: [0, 3], sample: 6}
  - {name: library-threads-again, threads: [1, 4], data: real, repeat: 3, shape: [144x128x160, 16x16x4112], layout: col, trans: NN, beta: 0}
  - {name: library-threads-batched, threads: [1, 3, 4], shape: [5x7x9, 67x65x71], batch: [2, 11], sample: 6}

  - {name: many-calls, description: For corruption that is rare., repeat: 2100, shape: 16x16x16, layout: col, trans: TN, beta: 1, algorithms: first}
  - {name: many-calls-blocked, repeat: 150, shape: 80x64x96, layout: col, trans: NN, beta: 0, algorithms: first}
