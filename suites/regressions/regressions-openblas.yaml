suite: regressions-openblas
description: Faults of OpenBLAS. Many need one family of kernels, which OPENBLAS_CORETYPE selects.
cases:
  - name: small-batch
    description: Batches of small matrices crash in builds that choose kernels at run time. In 0.3.34, and fixed after it.
    source: https://github.com/OpenMathLib/OpenBLAS/pull/5980 (OpenBLAS 5980)
    type: f64
    groups: [{shape: 4x4x4, batch: 2}]
  - name: strided-by-columns
    description: A column-major strided batch is refused, since its leading dimensions are taken as 0. In 0.3.34, and fixed after it.
    source: https://github.com/OpenMathLib/OpenBLAS/pull/5979 (OpenBLAS 5979)
    type: f64
    size: 104
    batch: 2
  - name: complex-stride
    description: Strided batches step through complex matrices by half the stride, and so never write the end of C. No report or fix is known.
    source: Found by gemm-cts in OpenBLAS 0.3.34 and scipy-openblas32 0.3.34.481.6. The calls came with https://github.com/OpenMathLib/OpenBLAS/pull/5458
    type: complex
    layout: [col, row]
    size: [2, 104]
    batch: 2
    entry: [strided, loop]
  - name: apple-m4
    description: sgemm is wrong, or all zeros, on Apple's M4. In 0.3.30.
    source: https://github.com/OpenMathLib/OpenBLAS/issues/5429 (OpenBLAS 5429, and 5528)
    type: f32
    layout: row
    shape: [45x33x33, 3x4x2]
  - name: armv8-small
    description: sgemm is wrong on ARMv8 even at the smallest sizes. Reported in November 2018.
    source: https://github.com/OpenMathLib/OpenBLAS/issues/1870 (OpenBLAS 1870)
    type: f32
    layout: [col, row]
    shape: [4x4x4, 4x1x2]
  - name: million-rows
    description: dgemm crashes on a tall matrix in builds that choose kernels at run time. In 0.3.10.
    source: https://github.com/OpenMathLib/OpenBLAS/issues/2728 (OpenBLAS 2728)
    type: f64
    layout: row
    shape: 1000000x2x2
  - name: direct-sgemm
    description: The AVX-512 path for small row-major products was compiled empty, and left C as it was. Fixed in 0.3.12.
    source: https://github.com/OpenMathLib/OpenBLAS/commit/03e781b766eea3551e00b698a3cb345b908e1d8d (OpenBLAS 2914)
    type: f32
    layout: row
    size: 16
  - name: beta-zero-multiplies
    description: On ARMv8, sgemm clears C by multiplying with beta = 0, which can leave NaN. Fixed in 0.3.10.
    source: https://github.com/OpenMathLib/OpenBLAS/commit/144be81ca1f268a616972ed0c42de59b07469fbf
    type: f32
    shape: 67x5x3
    after: nan
  - name: bf16-partial-sums
    description: bgemm is a unit off, as if it rounded its sums to bf16 after each block of k. No report or fix is known.
    source: Found by gemm-cts in OpenBLAS 0.3.34, built with BUILD_BFLOAT16=1 for Haswell.
    type: bf16
    trans: TN
    shape: 2x11x308
    data: accumulator
    entry: cblas_bgemm
  - name: bf16-beta-rounded
    description: bgemm rounds beta C to bf16 before it adds the product. No report or fix is known.
    source: Found by gemm-cts in OpenBLAS 0.3.34, built with BUILD_BFLOAT16=1 for Haswell.
    type: bf16
    shape: 4x4x1
    beta: 3
    data: {a: 1, b: -384, c: 129}
    entry: cblas_bgemm
  - name: bf16-subnormals
    description: sbgemm and bgemm take subnormal inputs for zero, as x86's bf16 instructions do.
    source: Found by gemm-cts in OpenBLAS 0.3.34, built with BUILD_BFLOAT16=1 for Haswell.
    type: bf16-to-f32
    shape: 4x4x1
    data: {a: 2^-130, b: 2^120}
    entry: cblas_sbgemm
  - name: bf16-batch
    description: Up to a volume of 100^3, the batched forms of sbgemm multiply the bits of their inputs as integers. No report or fix is known.
    source: Found by gemm-cts in OpenBLAS 0.3.34, built with BUILD_BFLOAT16=1 for Haswell.
    type: bf16-to-f32
    layout: row
    size: [2, 104]
    batch: 2
    entry: [sbgemm_batch, sbgemm_batch_strided, "sbgemm:loop"]
  - name: inside-a-parallel-region
    description: The OpenMP build of 0.3.34 hangs when it is called inside the caller's parallel region.
    source: https://github.com/OpenMathLib/OpenBLAS/issues/5947 (OpenBLAS 5947)
    type: f32
    size: 128
    threads: 2
    context: openmp
  - name: callers-share-a-buffer
    description: A build with neither threads nor locks now and then gives two callers one buffer.
    source: https://github.com/OpenMathLib/OpenBLAS/issues/1755 (OpenBLAS 1755)
    type: f64
    size: 40
    callers: 8
    repeat: 2500
    entry: cblas_dgemm
