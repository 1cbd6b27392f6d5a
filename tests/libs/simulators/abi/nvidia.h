// NVIDIA's CUDA 13: cuBLAS and cuBLASLt, over the driver in ../cuda_driver.c.

#define BLAS "cublas"
#define DEVICE_NAME "NVIDIA H100 (simulated)"

#define V2 "_v2"
#define HAS_64
#define HAS_EMULATION
#define HAS_SET_WORKSPACE
#define HAS_GROUPED
#define HAS_LEGACY_NAMES
#define HAS_MATH_MODE
#define HAS_F64 true
#define BLAS_VERSION 130100
#define BLAS_PROPERTIES 13, 1, 0
#define BLAS_STATUSES CUBLAS_STATUSES
#define OPERATIONS CUDA_OPERATIONS

// 16 forbids partial sums in the output type, and may be added to any other mode.
static const Number MATHS[] = {
    {0, MATH_PLAIN}, {1, MATH_PLAIN}, {2, MATH_PLAIN}, {3, MATH_TF32}, {16, MATH_PLAIN}, {19, MATH_TF32},
    {8, MATH_EMULATED}, {0},
};
static const Number ALGORITHMS[] = {{-1, KNOWN}, {99, KNOWN}, {0}};
static const Number TYPES[] = {CUDA_TYPE_ROWS, {28, E4M3}, {29, E5M2}, {33, E2M1}, {0}};
static const Number COMPUTES[] = {
    {64, IN_F16}, {65, IN_F16}, {68, IN_F32}, {69, IN_F32}, {70, IN_F64}, {71, IN_F64}, {72, IN_I32}, {73, IN_I32},
    {74, FAST_F16}, {75, FAST_BF16}, {77, FAST_TF32}, {79, IN_F64}, {0},
};
#define EX_ROWS                                                                                                        \
    SINGLE_ROWS, HALF_ROW, BF16_TO_F32_ROW, FAST_ROWS, DOUBLE_AND_COMPLEX_ROWS, {I8, I8, F32, IN_F32, F32},            \
        {CF32, CF32, CF32, FAST_TF32, CF32}
static const Combination EX_COMBINATIONS[] = {EX_ROWS, {0}};
static const Slots EX_SLOTS = {TYPES, COMPUTES, EX_COMBINATIONS};

#define LT "cublasLt"
#define LT_ALGORITHM_BYTES 64
#define LT_ALIGNMENT 256
#define LT_LAST_ALGORITHM_ATTRIBUTE 8

#define FP8_ROWS(a, b) {a, b, F32, IN_F32, F32}, {a, b, BF16, IN_F32, F32}, {a, b, F16, IN_F32, F32}
static const Combination LT_COMBINATIONS[] = {
    EX_ROWS, FP8_ROWS(E4M3, E4M3), FP8_ROWS(E4M3, E5M2), FP8_ROWS(E5M2, E4M3), FP8_ROWS(E2M1, E2M1),
    {E4M3, E4M3, E4M3, IN_F32, F32}, {E4M3, E5M2, E4M3, IN_F32, F32}, {E4M3, E5M2, E5M2, IN_F32, F32},
    {E5M2, E4M3, E4M3, IN_F32, F32}, {E5M2, E4M3, E5M2, IN_F32, F32}, {0},
};
static const Slots LT_SLOTS = {TYPES, COMPUTES, LT_COMBINATIONS};
static const Number LT_POINTER_MODES[] = {{0, KNOWN}, {1, KNOWN}, {0}};
static const Number LT_EPILOGUES[] = {
    {1, KNOWN}, {2, KNOWN}, {4, KNOWN}, {6, KNOWN}, {32, KNOWN}, {36, KNOWN}, {160, KNOWN}, {164, KNOWN}, {0},
};
static const Number LT_LAYOUT_ATTRIBUTES[] = {{1, ORDER}, {5, BATCH_COUNT}, {6, BATCH_STRIDE}, {0}};
static const Number LT_PREFERENCE_ATTRIBUTES[] = {
    {1, WORKSPACE}, {3, REDUCTIONS}, {5, ALIGNMENT_A}, {6, ALIGNMENT_B}, {7, ALIGNMENT_C}, {8, ALIGNMENT_D}, {0},
};
static const Number LT_DESCRIPTOR_ATTRIBUTES[] = {
    {1, SCALE_TYPE}, {2, POINTER_MODE}, {3, TRANSA},  {4, TRANSB},  {7, EPILOGUE},           {8, BIAS},
    {17, SCALE_A},   {18, SCALE_B},     {19, SCALE_C}, {20, SCALE_D}, {25, FAST_ACCUMULATION}, {26, BIAS_TYPE},
    {11, AUX},       {12, AUX_LD},      {21, AMAX},    {22, AUX_TYPE}, {31, SCALE_MODE_A},     {32, SCALE_MODE_B},
    {15, SM_COUNT_TARGET}, {38, EMULATION}, {0},
};
