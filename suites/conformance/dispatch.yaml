description: >
  Dispatch. Every point of every suite runs each algorithm that the library offers. These points lie on
  both sides of the shapes at which libraries change their choice, and use the rarer types and modes. The last
  ones run a sample of the algorithms that the library does not offer.
defaults:
  unscaled_twin: true
  twins: few
  type: usual
  layout: [col, row]
  trans: [NN, NT, TN, TT]
  alpha: [1, -2]
  beta: [0, 1, 3]
cases:
  - name: around-powers-of-two
    m: &edges [1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 128, 129]
    n: *edges
    k: *edges
    sample: 800
  - name: powers-of-two
    m: &powers [1, 2, 4, 8, 16, 32, 64, 128, 256]
    n: *powers
    k: *powers
    ld: [tight, 256, 1024]
    sample: 220
  - {name: cubes, size: [1..66, 96, 100, 127..129], layout: col, alpha: 1, beta: [0, 1], sample: 300}
  - {name: cubes-padded, size: 1..17, ld: tight+2, sample: 150}
  - name: tall-and-wide
    m: [1..9, 17, 67, 259, 1027]
    n: [1..9, 17, 67, 259]
    k: [1, 4, 9, 33]
    sample: 400
  - name: tall-and-wide-complex
    type: complex
    m: [1..9, 67, 259, 1027]
    n: [1..9, 67, 259, 1027]
    k: [1, 4, 9, 33]
    trans: [NN, NT, TN, TT, NC, CN, CC]
    alpha: [1, 1+2i]
    beta: [0, 1, 2-1i]
    sample: 300
  - {name: cubes-large, size: [192, 200, 255, 256, 257, 384], sample: 8}
  - name: network-layers
    m: [1, 8, 16, 48, 128]
    n: [256, 768, 1024]
    k: [64, 256, 768]
    sample: 14
  - {name: batched, m: *powers, n: [1, 4, 16, 64], k: [1, 4, 16, 64], batch: [2, 9], sample: 80}

  - name: rare-types
    type: [rare-floats, i8-to-f32]
    m: &mixed [1, 5, 16, 33, 48, 64, 144]
    n: *mixed
    k: [1, 5, 16, 33, 48, 64, 144, 1040]
    sample: 200
  - {name: rare-types-mantissa, type: rare-floats, data: mantissa, shape: [48x32x64, 272x256x144], trans: [NN, TN], layout: col, alpha: 1, beta: 0}
  - {name: rare-types-batched, type: [rare-floats, i8-to-f32], shape: [5x6x7, 48x32x64], batch: 3, sample: 16}
  - {name: math-modes, type: [blas, f16, bf16], math: [tensor-op, pedantic, full-reduction], m: *mixed, n: *mixed, k: *mixed, sample: 90}
  - name: 8-bit
    description: The one form in which every GPU takes these types.
    type: [8-bit-floats, integers]
    m: 16..272 by 16
    n: 16..272 by 16
    k: 16..272 by 16
    layout: col
    trans: TN
    alpha: 1
    beta: [0, 1]
    sample: 100

  # An autotuner picks configurations that the heuristic never offers, and a large shape's tile can be forced on a small one.
  - &configurations
    name: configurations
    type: [f16, bf16, f16-to-f32, f32, f32@tf32, f64]
    m: &ragged [9, 37, 67, 131, 261]
    n: *ragged
    k: [23, 97, 203]
    layout: col
    ld: aligned-16
    offset: 0
    output: [in-place, separate]
    algorithms: 32 of every
    sample: 10
  # Hopper's own kernels take only sizes that are multiples of 8.
  - {<<: *configurations, name: configurations-aligned, type: [f16, bf16], m: &eights [8, 40, 136, 264], n: *eights, k: [40, 200], sample: 8}
  - {<<: *configurations, name: configurations-misaligned, type: [f16, bf16, f32], ld: tight, offset: 1, sample: 4}
  - {<<: *configurations, name: configurations-bias, type: [f16, bf16], epilogue: bias, alpha: 1, beta: 0, sample: 4}
  - <<: *configurations
    name: configurations-8-bit
    type: [e4m3-to-bf16, i8]
    m: &sixteens [16, 80, 144, 272]
    n: *sixteens
    k: *sixteens
    trans: TN
    alpha: 1
    beta: [0, 1]
    sample: 6
