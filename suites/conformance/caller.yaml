description: >
  The caller's state. Every call of every suite is watched for exits, aborts, hangs and a changed
  floating-point control word. These calls begin in a state that is not the default, which a library
  that "restores" the default would lose, or have an invalid argument.
defaults:
  type: usual
  layout: [col, row]
  trans: [NN, NT, TN, TT]
  beta: [0, 1]
cases:
  - name: floating-point-state
    float_state: &states [round-up, round-down, round-to-zero, flush-to-zero]
    shape: [3x4x5, 1x37x21, 37x1x21, 37x21x50, 133x131x67, 4x4x0]
    alpha: [0, 1, -2]
    beta: [0, 1, 3]
    sample: 150
  - {name: floating-point-state-large, float_state: [round-up, flush-to-zero], shape: 291x277x263, layout: col, trans: NN, beta: 1}
  - {name: floating-point-state-batched, float_state: *states, shape: 9x8x7, batch: 3, sample: 8}
  - name: every-way-out
    description: Each early return and each special path has to restore the state too.
    shape: [0x4x5, 4x4x0, 3x4x5, 1x37x21, 37x21x50, 3x2x70001]
    layout: col
    trans: NN
    alpha: [0, 1, -2]
    beta: [0, 3]
  - name: contexts
    context: [new-thread, signals, junk-registers]
    shape: &paths [3x4x5, 1x37x21, 37x1x21, 37x21x50, 133x131x67, 5x7x2051]
    alpha: [1, -2]
    cover: 2
  - {name: small-stack, context: small-stack, shape: *paths, layout: col, cover: 1}
  - &blocked {name: small-stack-blocked, context: small-stack, shape: 291x277x563, layout: col, trans: NN, beta: 1, twins: few}
  - {<<: *blocked, name: many-signals, context: signals, repeat: 3}
  - {<<: *blocked, name: contexts-threaded, context: [small-stack, signals], threads: [1, 2]}
  - {name: openmp-region, type: [f32, f64], context: openmp, threads: 2, size: [8, 128, 300], layout: col, trans: NN, beta: 1}
  - {name: callers-that-come-and-go, type: f64, context: new-thread, size: 80, layout: col, trans: NN, beta: 1, repeat: 600}
  - {name: after-fork, type: [f32, f64], context: after-fork, size: 200, layout: col, trans: NN, beta: 1, repeat: 2}
  - {name: callers-after-fork, description: A fork may have left the threads to be started again., type: f64, callers: 4, size: 200, layout: col, trans: NN, beta: 1}
  - {name: bad-sizes, invalid: [m, n, k, transa, transb], shape: 5x7x9, trans: NN, beta: 2}
  - {name: short-leading-dimensions, invalid: [lda, ldb, ldc], shape: [5x7x9, 9x7x5], trans: [NN, TT], beta: 2}
