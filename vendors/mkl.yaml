profile: 1
name: mkl
description: Intel oneMKL
verified: hardware
extends: blas
find:
  files: [libmkl_rt.so.*, libmkl_rt.so]
  roots: [/opt/intel/oneapi/mkl/latest]
  root_variables: [MKLROOT]
  requires: [MKL_Get_Version_String]
# The threads sleep only after a millisecond, since waking them takes longer than most small products.
env: {KMP_BLOCKTIME: 1}
entries:
  - {name: hgemm_, call: fortran, types: [f16@f16]}
  - {name: gemm_bf16bf16f32_, call: fortran, types: [bf16-to-f32]}
  - {name: gemm_f16f16f32_, call: fortran, types: [f16-to-f32]}
  - {name: gemm_e4m3e4m3f32_, call: fortran, types: [e4m3]}
  - {name: gemm_e5m2e5m2f32_, call: fortran, types: [e5m2]}
  # These always take 64-bit integers. MKL_INTERFACE_LAYER=ILP64 gives every other call them too.
  - {name: cblas_sgemm_64, call: cblas, types: [f32], int_bits: 64}
  - {name: cblas_dgemm_64, call: cblas, types: [f64], int_bits: 64}
  - {name: cblas_cgemm_64, call: cblas, types: [cf32], int_bits: 64}
  - {name: cblas_zgemm_64, call: cblas, types: [cf64], int_bits: 64}
  - {name: cblas_cgemm3m_64, call: cblas, types: [cf32], int_bits: 64, three_m: true}
  - {name: cblas_zgemm3m_64, call: cblas, types: [cf64], int_bits: 64, three_m: true}
  - {name: cblas_sgemm_batch_64, call: cblas-grouped, types: [f32], int_bits: 64}
  - {name: cblas_dgemm_batch_64, call: cblas-grouped, types: [f64], int_bits: 64}
  - {name: cblas_cgemm_batch_64, call: cblas-grouped, types: [cf32], int_bits: 64}
  - {name: cblas_zgemm_batch_64, call: cblas-grouped, types: [cf64], int_bits: 64}
  - {name: cblas_cgemm3m_batch_64, call: cblas-grouped, types: [cf32], int_bits: 64, three_m: true}
  - {name: cblas_zgemm3m_batch_64, call: cblas-grouped, types: [cf64], int_bits: 64, three_m: true}
  - {name: cblas_sgemm_batch_strided_64, call: cblas-strided, types: [f32], int_bits: 64, whole_strides: [C]}
  - {name: cblas_dgemm_batch_strided_64, call: cblas-strided, types: [f64], int_bits: 64, whole_strides: [C]}
  - {name: cblas_cgemm_batch_strided_64, call: cblas-strided, types: [cf32], int_bits: 64, whole_strides: [C]}
  - {name: cblas_zgemm_batch_strided_64, call: cblas-strided, types: [cf64], int_bits: 64, whole_strides: [C]}
  - {name: cblas_cgemm3m_batch_strided_64, call: cblas-strided, types: [cf32], int_bits: 64, whole_strides: [C], three_m: true}
  - {name: cblas_zgemm3m_batch_strided_64, call: cblas-strided, types: [cf64], int_bits: 64, whole_strides: [C], three_m: true}
  - {name: cblas_hgemm_64, call: cblas, types: [f16@f16], int_bits: 64}
  - {name: cblas_gemm_bf16bf16f32_64, call: cblas, types: [bf16-to-f32], int_bits: 64}
  - {name: cblas_gemm_f16f16f32_64, call: cblas, types: [f16-to-f32], int_bits: 64}
  - {name: cblas_gemm_e4m3e4m3f32_64, call: cblas, types: [e4m3], int_bits: 64}
  - {name: cblas_gemm_e5m2e5m2f32_64, call: cblas, types: [e5m2], int_bits: 64}
  - {name: cblas_gemm_s8u8s32_64, call: cblas-int8, types: [i8xu8], int_bits: 64}
  - {name: sgemm_64_, call: fortran, types: [f32], int_bits: 64}
  - {name: dgemm_64_, call: fortran, types: [f64], int_bits: 64}
  - {name: cgemm_64_, call: fortran, types: [cf32], int_bits: 64}
  - {name: zgemm_64_, call: fortran, types: [cf64], int_bits: 64}
  - {name: cgemm3m_64_, call: fortran, types: [cf32], int_bits: 64, three_m: true}
  - {name: zgemm3m_64_, call: fortran, types: [cf64], int_bits: 64, three_m: true}
  - {name: hgemm_64_, call: fortran, types: [f16@f16], int_bits: 64}
  - {name: gemm_bf16bf16f32_64_, call: fortran, types: [bf16-to-f32], int_bits: 64}
  - {name: gemm_f16f16f32_64_, call: fortran, types: [f16-to-f32], int_bits: 64}
  - {name: gemm_e4m3e4m3f32_64_, call: fortran, types: [e4m3], int_bits: 64}
  - {name: gemm_e5m2e5m2f32_64_, call: fortran, types: [e5m2], int_bits: 64}
