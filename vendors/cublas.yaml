profile: 1
name: cublas
description: NVIDIA cuBLAS, CUDA 11 to 13
verified: hardware
family: cublas
runtime: cuda
int_bits: 32
find:
  files: [libcublas.so.13, libcublas.so.12, libcublas.so.11]
  folders: [nvidia/cu13/lib, nvidia/cublas/lib]
  roots: [/usr/local/cuda, /usr/local/cuda-*, /opt/cuda]
  root_variables: [CUDA_HOME, CUDA_PATH, CUDA_ROOT]
  requires: [cublasGetProperty]
  # CoreX, Hygon and T-Head ship files of the same names.
  foreign_marks: [libixthunk.so*, libixml.so*, libcuinfer.so*, libgalaxyhip.so*, libacblas.so*]
variables:
  [CUBLAS_AUTOTUNING_CACHE_CAPACITY, CUBLAS_BATCH_INVARIANCE_FLAGS, CUBLAS_EMULATE_DOUBLE_PRECISION,
   CUBLAS_EMULATE_SINGLE_PRECISION, CUBLAS_EMULATION_SPECIAL_VALUES_SUPPORT_MASK, CUBLAS_EMULATION_STRATEGY,
   CUBLAS_ENABLE_EXPERIMENTAL_ESC, CUBLAS_ENABLE_LEGACY_ESC, CUBLAS_FIXEDPOINT_EMULATION_MANTISSA_BIT_COUNT,
   CUBLAS_FORCE_XMMA_KERNEL_INIT, CUBLAS_LOGDEST_DBG, CUBLAS_LOGINFO_DBG, CUBLAS_NVTX_LEVEL, CUBLAS_WORKSPACE_CONFIG,
   CUBLASLT_DISABLE_CPU_INSTRUCTIONS_MASK, CUBLASLT_HEURISTICS_CACHE_CAPACITY, CUBLASLT_HEURISTICS_LUT_FILE,
   CUBLASLT_LOG_FILE, CUBLASLT_LOG_LEVEL, CUBLASLT_LOG_MASK, CUBLASLT_NVTX_LEVEL, NVIDIA_TF32_OVERRIDE,
   CUDA_VISIBLE_DEVICES, CUDA_DEVICE_ORDER, CUDA_MODULE_LOADING, CUDA_LAUNCH_BLOCKING, CUDA_FORCE_PTX_JIT,
   CUDA_MPS_ACTIVE_THREAD_PERCENTAGE]
version: [{call: properties, symbol: cublasGetProperty}]
symbols:
  create: [cublasCreate_v2]
  set_stream: [cublasSetStream_v2]
  set_math: [cublasSetMathMode]
  set_pointer_mode: [cublasSetPointerMode_v2]
  set_workspace: [cublasSetWorkspace_v2]
  set_sms: [cublasSetSmCountTarget]
  set_atomics: [cublasSetAtomicsMode]
  get_atomics: [cublasGetAtomicsMode]
  set_emulation_strategy: [cublasSetEmulationStrategy]
  set_emulated_bits: [cublasSetFixedPointEmulationMantissaBitCountPointer]
constants:
  operations: {N: 0, T: 1, C: 2}
  types: {f32: 0, f64: 1, f16: 2, i8: 3, cf32: 4, cf64: 5, u8: 8, i32: 10, bf16: 14, e4m3: 28, e5m2: 29}
  computes: {f16: 64, f32: 68, f64: 70, i32: 72, fast-f16: 74, fast-bf16: 75, tf32: 77}
  pedantic_computes: {f16: 65, f32: 69, f64: 71, i32: 73}
  math: {default: 0, tensor-op: 1, pedantic: 2, full-reduction: 16, emulated: 8}
  algorithms: {default: -1, tensor-op: 99}
  pointer_modes: {host: 0, device: 1}
  attributes: {tf32-math: 3, eager-emulation: 2}
  statuses:
    not initialised: 1
    allocation failed: 3
    invalid value: 7
    architecture mismatch: 8
    mapping error: 11
    execution failed: 13
    internal error: 14
    not supported: 15
    licence error: 16
  unsupported: [15]
  out_of_memory: [3]
  unavailable: [8]
arithmetic:
  # The manual lets split-K keep partial sums in the output type, and rules out 3M only in the pedantic modes.
  - {split_k_in_output: true, three_m: true}
  # Tensor cores truncate.
  - types: [f16, bf16, f16-to-f32, bf16-to-f32, f16@f16, f32@tf32, f32@fast-f16, f32@fast-bf16, cf32@tf32]
    rounding: truncate
# int8 needs aligned operands, and on most devices a transposed A.
partial: [i8, i8-to-f32]
# The manual's condition for the 32-bit integer compute type.
restrictions: [{types: [i8], multiples: {lda: 4, ldb: 4}, align: {A: 4, B: 4}}]
entries:
  - {name: cublasHgemm, call: gemm, types: [f16@f16]}
  # Without _v2 these four are the old API, which has no handle.
  - {name: cublasSgemm, call: gemm, types: [f32, f32@tf32], symbols: [cublasSgemm_v2]}
  - {name: cublasDgemm, call: gemm, types: [f64], symbols: [cublasDgemm_v2]}
  - {name: cublasCgemm, call: gemm, types: [cf32], symbols: [cublasCgemm_v2]}
  - {name: cublasZgemm, call: gemm, types: [cf64], symbols: [cublasZgemm_v2]}
  - {name: cublasCgemm3m, call: gemm, types: [cf32], three_m: true}
  - {name: cublasZgemm3m, call: gemm, types: [cf64], three_m: true}
  - {name: cublasHgemmStridedBatched, call: strided, types: [f16@f16]}
  - {name: cublasSgemmStridedBatched, call: strided, types: [f32, f32@tf32]}
  - {name: cublasDgemmStridedBatched, call: strided, types: [f64]}
  - {name: cublasCgemmStridedBatched, call: strided, types: [cf32]}
  - {name: cublasZgemmStridedBatched, call: strided, types: [cf64]}
  - {name: cublasCgemm3mStridedBatched, call: strided, types: [cf32], three_m: true}
  - {name: cublasHgemmBatched, call: batched, types: [f16@f16], align: 16}
  - {name: cublasSgemmBatched, call: batched, types: [f32, f32@tf32], align: 16}
  - {name: cublasDgemmBatched, call: batched, types: [f64], align: 16}
  - {name: cublasCgemmBatched, call: batched, types: [cf32], align: 16}
  - {name: cublasZgemmBatched, call: batched, types: [cf64], align: 16}
  - {name: cublasCgemm3mBatched, call: batched, types: [cf32], three_m: true}
  - {name: cublasSgemmGroupedBatched, call: grouped, types: [f32, f32@tf32], align: 16}
  - {name: cublasDgemmGroupedBatched, call: grouped, types: [f64], align: 16}
  - name: cublasGemmEx
    call: ex
    types: &ex
      [f32, f64, cf32, cf64, f16, bf16, f16-to-f32, bf16-to-f32, f16@f16,
       f32@tf32, f32@fast-f16, f32@fast-bf16, cf32@tf32, i8, i8-to-f32]
  - {name: cublasGemmStridedBatchedEx, call: strided-ex, types: *ex}
  - {name: cublasGemmBatchedEx, call: batched-ex, types: *ex, align: 16}
  - {name: cublasGemmGroupedBatchedEx, call: grouped-ex, types: [f32, f64, f16, bf16, f32@tf32], align: 16}
  # From CUDA 12. All their sizes are 64 bits wide.
  - {name: cublasHgemm_64, call: gemm, types: [f16@f16], int_bits: 64}
  - {name: cublasSgemm_64, call: gemm, types: [f32], symbols: [cublasSgemm_v2_64], int_bits: 64}
  - {name: cublasDgemm_64, call: gemm, types: [f64], symbols: [cublasDgemm_v2_64], int_bits: 64}
  - {name: cublasCgemm_64, call: gemm, types: [cf32], symbols: [cublasCgemm_v2_64], int_bits: 64}
  - {name: cublasZgemm_64, call: gemm, types: [cf64], symbols: [cublasZgemm_v2_64], int_bits: 64}
  - {name: cublasGemmEx_64, call: ex, types: &wide [f32, f64, f16, bf16, f16-to-f32], int_bits: 64}
  - {name: cublasGemmStridedBatchedEx_64, call: strided-ex, types: *wide, int_bits: 64}
  - {name: cublasGemmBatchedEx_64, call: batched-ex, types: *wide, align: 16, int_bits: 64}
  - {name: cublasGemmGroupedBatchedEx_64, call: grouped-ex, types: [f32, f64, f16, bf16], align: 16, int_bits: 64}
