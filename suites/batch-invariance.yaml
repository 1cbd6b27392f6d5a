description: >
  Whether a token's bits stay the same whatever else is in its batch. Each linear layer is computed for m tokens and for
  the first few alone. A difference warns, and fails under --strict.
# What a program gets is the library's first choice for each shape.
defaults: {layout: row, trans: NT, data: real, algorithms: first, twins: sampled}
cases:
  - name: linear
    type: [f32, f32@tf32, f16, bf16, bf16-to-f32, e4m3-to-bf16]
    m: [64, 528]
    n: [256, 2048]
    k: [512, 4096]
    sub_batch: [1, 8, 48]
