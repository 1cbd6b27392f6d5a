// A correct column-major, untransposed sgemm and cgemm, but for the one way of the caller that TROUBLE names.
#define _GNU_SOURCE
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int is(const char *name) { return getenv("TROUBLE") && !strcmp(getenv("TROUBLE"), name); }

#ifdef __x86_64__
// The compiler then neither uses nor saves it.
register long stolen __asm__("r13");
#endif

void cblas_sgemm(int layout, int transa, int transb, int m, int n, int k, float alpha, const float *a, int lda, const float *b,
              int ldb, float beta, float *c, int ldc) {
    static _Atomic int threads;
    static _Thread_local int slot;
    float start = 0;
#ifdef __x86_64__
    __asm__ volatile("movss %%xmm12, %0" : "=m"(start));
    if (is("below-the-stack")) {
        // Past the 128 bytes that a signal handler leaves alone.
        unsigned char is_changed;
        __asm__ volatile("lea -8192(%%rsp), %%rdi; mov $0x33, %%al; mov $8000, %%ecx; rep stosb;"
                         "mov $3000000, %%ecx; 1: dec %%ecx; jnz 1b;"
                         "lea -8192(%%rsp), %%rdi; mov $8000, %%ecx; repe scasb; setne %0"
                         : "=m"(is_changed) : : "rax", "rcx", "rdi", "cc");
        start = is_changed;
    } else if (!is("dirty-accumulator") || start == start) {
        start = 0;
    }
#endif
    static pid_t owner;
    if (!owner) owner = getpid();
    if (is("dead-after-fork") && owner != getpid()) return;
    volatile float huge = 1e30f;
    if (is("overflows-aside")) huge *= huge;
    if (!slot) slot = ++threads;
    if (is("few-threads") && slot > 256) abort();
    volatile char frame[is("deep-stack") ? 300 << 10 : 64 << 10];
    frame[0] = (char)(layout + transa + transb);
    int is_backwards = is("other-order-for-one") && n == 1;
    for (int j = 0; j < n; j++)
        for (int i = 0; i < m; i++) {
            float sum = start == 0 ? 0 : 12345;
            for (int step = 0; alpha != 0 && step < k; step++) {
                int p = is_backwards ? k - 1 - step : step;
                sum += a[i + p * lda] * b[p + j * ldb];
            }
            c[i + j * ldc] = alpha * sum + (beta == 0 ? 0 : beta * c[i + j * ldc]);
        }
    (void)frame;
    if (is("wrong-for-one") && n == 1) c[0] += 64;
    if (is("two-for-one") && n == 1) c[ldc] = 0;
#ifdef __x86_64__
    if (is("clobbers-r13") && k > 4) stolen = k;
#endif
}

// Only for alpha = 1 and beta = 0.
void cblas_cgemm(int layout, int transa, int transb, int m, int n, int k, const void *alpha, const _Complex float *a, int lda,
                 const _Complex float *b, int ldb, const void *beta, _Complex float *c, int ldc) {
    (void)layout, (void)transa, (void)transb, (void)alpha, (void)beta;
    if (is("whole-elements") && (size_t)a % sizeof *a) abort();
    for (int j = 0; j < n; j++)
        for (int i = 0; i < m; i++) {
            _Complex float sum = 0;
            for (int p = 0; p < k; p++) sum += a[i + p * lda] * b[p + j * ldb];
            c[i + j * ldc] = sum;
        }
}
