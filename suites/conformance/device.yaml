description: >
  The conditions of a call on a GPU: graphs, the order of a stream, other kernels, workspaces, atomics and emulated f64.
  Each meets a vector, ragged tiles, a k that is worth splitting, and more tiles than the device has SMs.
defaults:
  twins: sampled
  type: [f32, f64, cf32, f16, bf16, bf16-to-f32, f32@tf32, i8, e4m3-to-bf16]
  layout: [col, row]
  trans: [NN, NT, TN, TT]
  shape: [1x272x1040, 37x21x50, 144x208x176, 64x48x8192, 1536x16x8960, 2064x2320x272]
  beta: [0, 1]
  cover: 2
cases:
  - &single {name: contexts, context: &contexts [graph, late-inputs, competing-kernel]}
  # What every fast kernel takes: TN in BLAS's terms, which is NT in a framework's.
  - {<<: *single, name: contexts-linear, layout: row, trans: NT, beta: 0, cover: 3}
  - {<<: *single, name: contexts-batched, shape: [5x7x9, 64x48x1040], batch: [3, 300], batching: [strided, pointers], cover: 1}
  - {<<: *single, name: contexts-scalars-on-device, shape: [37x21x50, 64x48x8192], pointer_mode: device, alpha: -2, cover: 1}
  - {<<: *single, name: contexts-bias, type: [bf16, e4m3-to-bf16], layout: row, trans: NT, epilogue: bias}
  - {<<: *single, name: contexts-scaled, type: e4m3-to-bf16, layout: row, trans: NT, beta: 0, shape: 384x256x1024, scaling: [row, '1x128,128x128', 1x32]}
  - &experts
    name: contexts-experts
    context: *contexts
    type: [f32, bf16]
    layout: row
    trans: NT
    beta: 0
    stacked: true
    groups: [7x144x256, 133x144x256, 1x144x256, 16x144x256]
  # Replay gives tokens to the experts that had none at capture, and takes them from others.
  - {<<: *experts, name: graph-empty-experts, context: graph, groups: [0x144x256, 0x144x256, 133x144x256, 7x144x256]}
  - {<<: *experts, name: contexts-scaled-experts, type: e4m3-to-bf16, scaling: [row, '1x128,128x128']}

  - {name: fewer-sms, sms: &sms [8, 31, 66]}
  - {name: fewer-sms-linear, sms: *sms, type: [bf16, f16, e4m3-to-bf16], layout: row, trans: NT, beta: 0, cover: 3}

  - {name: workspace, workspace: &workspaces [0, 1024, 2^14, 2^20, 2^24]}
  - {name: workspace-split-k, workspace: *workspaces, layout: row, trans: NT, shape: [64x48x8192, 16x16x65536, 256x272x16384], rounds: 2}
  - {name: workspace-in-graph, workspace: [0, 2^20], context: graph, layout: row, trans: NT, shape: 64x48x8192}
  - {name: workspace-batched, workspace: *workspaces, shape: [5x7x9, 64x48x1040], batch: 9, batching: [strided, pointers], cover: 1}

  - {name: atomics, atomics: [true, false]}
  - {name: no-atomics-again, atomics: false, type: floats, data: real, shape: [1x272x4112, 272x1x4112, 64x48x8192], repeat: 4, cover: 1}

  - &emulated
    name: emulated
    math: emulated
    type: [f64, cf64]
    shape: [37x21x50, 144x208x176, 64x48x8192, 523x517x531]
    alpha: [1, -2]
    workspace: 2^28
  - {<<: *emulated, name: emulated-batched, shape: 144x208x176, batch: 3, cover: 1}
  - &emulated-mantissa {<<: *emulated, name: emulated-mantissa, data: mantissa, shape: [37x21x50, 144x208x176], alpha: 1, cover: 1}
  - {<<: *emulated-mantissa, name: emulated-accumulator, data: accumulator}
  - {<<: *emulated-mantissa, name: emulated-spread, data: spread}
  - {<<: *emulated-mantissa, name: emulated-real, data: real}
  - {<<: *emulated-mantissa, name: emulated-specials, data: specials}
