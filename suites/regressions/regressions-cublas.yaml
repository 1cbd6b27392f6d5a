suite: regressions-cublas
description: >
  Faults of cuBLAS and cuBLASLt. Versions are the CUDA toolkit's unless cuBLAS is named. The release notes give
  conditions and no sizes, so the sizes are ours. Three more are in `stress` (5113092, 5720478) and `gpu-hang` (CUB-9627).
  The format cannot express ldc = 0 (5845724), NVFP4 (6059292, CUB-9577), i8 output (4751576, CUB-6831), an epilogue
  on integers (CUB-10066), scales for each matrix (CUB-10481), partly overlapping inputs (half of 6040940), another
  kernel that uses tensor memory (5807900), a bias stride (12.2), or f32 scalars with f16 compute (12.5).
cases:
  - name: split-k-tail
    description: Split-K drops the last terms, so cuBLAS 13.1.0 on an H200 gives 2560. Since 12.6 Update 2, fixed in 13.4 Update 1.
    source: https://docs.nvidia.com/cuda/archive/13.4.2/cuda-toolkit-release-notes/index.html (6580689)
    type: [f16-to-f32, bf16-to-f32]
    trans: NT
    shape: 64x64x2561
    data: {a: 1, b: 1, expect: 2561}
  - name: huge-lda
    description: A wrong result or an illegal address once ld in bytes passes i32. Since 12.6 Update 2, fixed in 13.2.
    source: https://docs.nvidia.com/cuda/archive/13.2.0/cuda-toolkit-release-notes/ (CUB-9572)
    type: f16-to-f32
    shape: 64x64x8
    lda: [2^30-8, 2^30]
  - name: alpha-zero
    description: With alpha = 0, a NaN in an f16 A reaches the result. f32 is right.
    source: Found by gemm-cts in cuBLAS 13.1.0 on an H200.
    type: [f16, f32]
    size: 8
    alpha: 0
    beta: 2
    data: {a: .nan, b: 1, c: 3}
  - name: alpha-zero-on-device
    description: A and B may be read although alpha, kept on the device, is 0. A known issue of 12.3 Update 1 and 12.4.
    source: https://docs.nvidia.com/cuda/archive/12.4.0/cuda-toolkit-release-notes (known issues, no id)
    type: [f32, f64]
    shape: [8x8x8, 64x1x64]
    alpha: 0
    beta: 2
    pointer_mode: device

  - name: group-without-depth
    description: A group with k = 0 is passed over, and its output is not beta C. Since 13.1, fixed in 13.2.
    source: https://docs.nvidia.com/cuda/archive/13.2.0/cuda-toolkit-release-notes/ (CUB-9529)
    type: [f32, f16, bf16]
    trans: TN
    beta: [0, 2]
    groups: [32x16x48, 16x32x0, 48x16x32]
  - name: groups-in-many-waves
    description: Wrong on Hopper with host scalars and more than two waves of tiles. Since 13.2 Update 1, fixed in 13.4 Update 1.
    source: https://docs.nvidia.com/cuda/cublas-patch-release-notes/ (6681084)
    type: bf16
    trans: TN
    alpha: 2
    beta: 1
    pointer_mode: host
    groups: [{shape: 128x128x16, batch: 200}, {shape: 64x128x32, batch: 200}]
  - name: groups
    description: Grouped products can be wrong on Blackwell and Rubin. Since 13.4, and open in its Update 1.
    source: https://docs.nvidia.com/cuda/archive/13.4.2/cuda-toolkit-release-notes/index.html (6798616)
    type: [bf16, e4m3-to-bf16]
    trans: TN
    groups: [256x128x512, 16x272x64, {shape: 144x48x256, batch: 3}]

  - name: narrow-inputs-f32-output
    description: A and B are read as f32 in type combinations that should be refused; these are the nearest valid ones. Fixed in 13.3 Update 1.
    source: https://docs.nvidia.com/cuda/archive/13.4.2/cuda-toolkit-release-notes/index.html (CUB-9942)
    type: [f16-to-f32, bf16-to-f32, e4m3-to-f32]
    trans: TN
    shape: 64x48x80
  - name: long-transposed-vector
    description: Wrong on compute capability 12.x past 3145680 outputs, with beta not 0. Since 13.3 Update 1, fixed in cuBLAS 13.6.1.
    source: https://docs.nvidia.com/cuda/cublas-patch-release-notes/ (CUB-10445)
    type: f32
    trans: TN
    shape: [3145681x1x2, 1x3145681x2]
    beta: 1
  - name: shared-a
    description: Reads outside a small input that a batch shares, on compute capability 12.x. Since 13.0 Update 2, fixed in cuBLAS 13.6.1.
    source: https://docs.nvidia.com/cuda/cublas-patch-release-notes/ (6040940)
    type: [f32, bf16]
    shape: 64x48x80
    batch: 8
    stride_a: 0
  - name: shared-b
    description: As shared-a, for the other input.
    source: https://docs.nvidia.com/cuda/cublas-patch-release-notes/ (6040940)
    type: [f32, bf16]
    shape: 64x48x80
    batch: 8
    stride_b: 0
  - name: integers-in-plain-order
    description: i8 to i32 can be wrong in ordinary row or column order. Fixed in 13.0 Update 1.
    source: https://docs.nvidia.com/cuda/archive/13.0.1/cuda-toolkit-release-notes/index.html (CUB-8874)
    type: i8
    layout: [col, row]
    trans: [NN, TN]
    shape: 144x80x272
  - name: integers-scaled
    description: i8 to i32 accepts an alpha or beta other than 0 and 1, which it does not support. Fixed in 13.0 Update 1.
    source: https://docs.nvidia.com/cuda/archive/13.0.1/cuda-toolkit-release-notes/index.html (CUB-8873)
    type: i8
    trans: TN
    shape: 64x48x80
    alpha: [1, -2]
    beta: [0, 3]
  - name: vector-with-bias
    description: Wrong with a bias when m or n is 1. Fixed in 12.8 Update 1.
    source: https://docs.nvidia.com/cuda/archive/12.9.1/cuda-toolkit-release-notes/ (5104822)
    type: [f32, f16]
    trans: [NN, TN]
    shape: [1x136x72, 136x1x72]
    epilogue: bias
  - name: mixed-8-bit-floats-by-rows
    description: Wrong when A and B are different FP8 types and the output is row-major. Fixed in 12.6.
    source: https://docs.nvidia.com/cuda/archive/12.6.3/cuda-toolkit-release-notes (4640468)
    type: [e4m3xe5m2, e5m2xe4m3]
    trans: TN
    layout_c: row
    shape: 64x48x80
  - name: no-depth
    description: k = 0 raises a floating-point exception. Fixed in 12.6.
    source: https://docs.nvidia.com/cuda/archive/12.6.3/cuda-toolkit-release-notes (4614629)
    type: [f32, f16]
    shape: 64x48x0
    beta: [0, 2]
  - name: gelu-in-place
    description: Wrong with FP8 inputs, a wider output in place, beta = 1 and GELU. Listed in 12.2 Update 2, fixed in 12.3 Update 1.
    source: https://docs.nvidia.com/cuda/archive/12.4.0/cuda-toolkit-release-notes (resolved in 12.3 Update 1, no id)
    type: [e4m3-to-bf16, e4m3-to-f16, e4m3-to-f32]
    trans: TN
    shape: 64x48x80
    beta: 1
    output: in-place
    epilogue: gelu

  - name: huge-ldc
    description: Split-K and epilogues go out of bounds when ldc takes offsets past i32. Fixed in 11.4 Update 2.
    source: https://docs.nvidia.com/cuda/archive/11.4.3/pdf/CUDA_Toolkit_Release_Notes.pdf (resolved in 11.4 Update 2, no id)
    type: f32
    shape: 16x4x4112
    ldc: [2^30+8, 2^31+8]
    epilogue: [none, bias]
  - name: odd-stride
    description: Matrix units fault on a misaligned address when a stride is no multiple of 8. Fixed in 11.3 Update 1.
    source: https://docs.nvidia.com/cuda/archive/11.4.3/pdf/CUDA_Toolkit_Release_Notes.pdf (resolved in 11.3 Update 1, no id)
    type: f16
    math: tensor-op
    shape: 64x48x80
    batch: 3
    stride: [tight+1, tight+4]
  - name: one-long-row
    description: Fails on Pascal when m and k are 1 and n is very large. A known issue of 11.2.
    source: https://docs.nvidia.com/cuda/archive/11.4.3/pdf/CUDA_Toolkit_Release_Notes.pdf (known issues of 11.2, no id)
    type: f32
    shape: 1x4194305x1
  - name: many-unaligned-matrices
    description: Silent corruption on Volta and Turing in a batch of more than 65535. Fixed in a patch to 10.2.
    source: https://docs.nvidia.com/cuda/archive/10.2/cuda-toolkit-release-notes/index.html (no id), and https://github.com/pytorch/pytorch/pull/46001
    type: f16
    math: tensor-op
    shape: 3x5x3
    batch: 65537
    batching: [strided, pointers]
    entry: [strided, batched, grouped]
  - name: one-complex-row
    description: Silent corruption in complex products with m = 1. Fixed in a patch to 10.2.
    source: https://docs.nvidia.com/cuda/archive/10.2/cuda-toolkit-release-notes/index.html (no id)
    type: complex
    trans: [NN, NC, CN]
    shape: 1x67x131
  - name: oblong-by-rows
    description: Silent corruption with row-major matrices that are not square. Fixed in a patch to 10.2.
    source: https://docs.nvidia.com/cuda/archive/10.2/cuda-toolkit-release-notes/index.html (no id)
    type: [f32, f16]
    layout: row
    shape: [48x16x80, 16x80x48]
  - name: rows-past-2^21
    description: Wrong on Maxwell and Pascal when a dimension passes 2^21. Fixed in 9.2.
    source: https://github.com/pytorch/pytorch/issues/22078 (PyTorch 22078)
    type: f32
    layout: row
    shape: 2097154x2x2
  - name: int8-tail
    description: GemmEx drops three terms, and gives 126. The call meets its conditions for int8, but not cuBLASLt's.
    source: Found by gemm-cts in cuBLAS 13.1.0 on an H200.
    type: i8
    shape: 1x32x129
    lda: 4
    ldb: 132
    ldc: 2
    offset: 0
    data: {a: 1, b: 1, expect: 129}
  - name: huge-ld-one-column
    description: The matrix-vector kernels fault once an offset passes 2^31 elements.
    source: Found by gemm-cts in cuBLAS 13.1.0 on an H200.
    type: f32
    shape: 9x1x9
    beta: 1
    ld: 2^30+1
  - name: bf16-rounded-twice
    description: The product is rounded to bf16 before C is added, though reduced-precision reduction is forbidden.
    source: Found by gemm-cts in cuBLAS 13.1.0 on an H200.
    type: bf16
    math: full-reduction
    shape: 8x1x8
    beta: 1
    data: accumulator
  - name: complex-without-depth
    description: GemmBatchedEx answers "not supported" for types that its manual lists, and C is not scaled.
    source: Found by gemm-cts in cuBLAS 13.1.0 on an H200.
    type: cf32
    shape: 1x1x0
    batch: 1
    beta: 2
  - name: copy-to-separate-output
    description: With alpha = 0 and beta = 1, cuBLASLt's algorithm 13 returns without writing D.
    source: Found by gemm-cts in cuBLAS 13.1.0 on an H200.
    type: f32
    size: 1
    alpha: 0
    beta: 1
  - name: no-rows
    description: cuBLASLt's heuristic offers algorithms for an empty output, and they fail to launch.
    source: Found by gemm-cts in cuBLAS 13.1.0 on an H200.
    type: f32
    shape: 0x1x1
  - name: bias-after-rounding
    description: With beta other than 0, some algorithms round to the output type before they add the bias, and give 0.
    source: Found by gemm-cts in cuBLAS 13.1.0 on an H200.
    type: bf16
    math: [default, full-reduction]
    trans: NT
    shape: 5x7x1
    beta: 1
    epilogue: bias
    data: {a: 1, b: 1, c: 256, bias: -256, expect: 1}
  - name: gelu-after-rounding
    description: Some algorithms round GELU's argument to the output type.
    source: Found by gemm-cts in cuBLAS 13.1.0 on an H200.
    type: bf16
    math: [default, full-reduction]
    layout: row
    shape: 72x67x40
    alpha: -0.5
    epilogue: gelu
    data: mantissa
  - name: empty-past-2^31
    description: GemmEx_64 fails on an empty product with a size past 2^31, where Sgemm_64 returns at once.
    source: Found by gemm-cts in cuBLAS 13.1.0 on an H200.
    type: f32
    shape: 2147483712x0x0
    entry: [GemmEx_64, Sgemm_64]
  - name: emulated-split-k
    description: With beta other than 0 and D apart from C, cuBLASLt's first offer for emulated f64 keeps only one part of a split k.
    source: Found by gemm-cts in cuBLAS 13.1.0 on an H200.
    type: f64
    math: emulated
    trans: TN
    shape: 64x48x8192
    beta: 1
    workspace: 2^28
