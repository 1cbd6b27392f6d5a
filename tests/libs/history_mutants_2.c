// A CBLAS with 24 faults that a model wrote after public bug fixes, with no sight of the suite. MUTANT names the one in force.
// Each call is turned into its column-major form (row-major swaps A with B and m with n); triggers are stated in that form.
#ifdef __x86_64__
#include <complex.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FAULTS(X) \
    X(beta_truncated) X(c_tail_overread) X(fork_hang) X(stack_panel_overrun) X(single_row_overread) X(tiny_k_blocks) \
    X(edge_18x6_reads_c) X(shared_pack_buffer) X(wide_load_3_fringe) X(stale_mask_lanes) X(tt_k_remainder) X(b_panel_stuck) \
    X(aligned_load_a) X(wrong_accumulator) X(idle_packer_underflow) X(edge_tile_overread) X(last_row_block_lost) \
    X(vector_stride_ignored) X(gemv_offset_32bit) X(parallel_last_k_block) X(tight_ld_assumed) X(k0_quick_return) \
    X(complex_beta0_reads_c) X(dot_path_no_conj)
#define AS_ENUM(name) name,
#define AS_TEXT(name) #name,
static enum { no_fault, FAULTS(AS_ENUM) fault_count } fault;

__attribute__((constructor)) static void choose_fault(void) {
    static const char *const names[] = {"", FAULTS(AS_TEXT)};
    const char *wanted = getenv("MUTANT");
    if (!wanted) return;
    for (fault = no_fault; fault < fault_count; fault++)
        if (!strcmp(wanted, names[fault])) return;
    fprintf(stderr, "unknown MUTANT: %s\n", wanted);
    exit(2);
}

// ---- The correct library ----

enum { ROW_MAJOR = 101, COL_MAJOR, NO_TRANS = 111, TRANS, CONJ_TRANS };
enum { MC = 128, NC = 1024, KC = 256, NR = 4 };
typedef int64_t idx;
typedef double complex scalar;

// A strided view: element (i, j) lies i * rs + j * cs elements after p.
typedef struct { char *p; idx rs, cs; bool conj; } view;
typedef struct {
    char type; // s, d, c or z
    idx size;  // bytes per element
    bool cplx, row_major, ta, tb;
    idx m, n, k, ldb, ldc;
    scalar alpha, beta;
    view a, b, c; // op(A), op(B) and C
    void *pack_a; // where to pack A, or null for a private buffer
} call;

static idx min(idx x, idx y) { return x < y ? x : y; }
static idx round_up(idx x, idx step) { return (x + step - 1) / step * step; }
static char *at(const call *g, view v, idx i, idx j) { return v.p + (i * v.rs + j * v.cs) * g->size; }

// Defines the scaling of C and the packed product for one precision. A complex element is a pair of reals, and the
// real micro-kernel yields its four partial products.
#define DEFINE_KERNELS(T) \
    typedef T T##_vec __attribute__((vector_size(32), aligned(sizeof(T)))); \
    enum { T##_MR = 64 / sizeof(T) }; \
    __attribute__((target_clones("fma", "default"))) static void micro_##T(idx k, const T *a, const T *b, T##_vec *out) { \
        T##_vec c0 = {0}, c1 = {0}, c2 = {0}, c3 = {0}, c4 = {0}, c5 = {0}, c6 = {0}, c7 = {0}; \
        for (; k > 0; k--, a += T##_MR, b += NR) { \
            T##_vec lo = *(const T##_vec *)a, hi = *(const T##_vec *)(a + T##_MR / 2); \
            c0 += lo * b[0], c1 += hi * b[0], c2 += lo * b[1], c3 += hi * b[1]; \
            c4 += lo * b[2], c5 += hi * b[2], c6 += lo * b[3], c7 += hi * b[3]; \
        } \
        out[0] = c0, out[1] = c1, out[2] = c2, out[3] = c3, out[4] = c4, out[5] = c5, out[6] = c6, out[7] = c7; \
    } \
    /* Edge panels repeat their last line: padding with zeros would raise "invalid" against an infinity. */ \
    static void pack_##T(const call *g, view v, idx i0, idx lines, idx p0, idx k, idx width, T *to) { \
        for (idx i = 0; i < lines; i += width) \
            for (idx p = 0; p < k; p++) \
                for (idx r = 0; r < width; r++) { \
                    const T *x = (const T *)at(g, v, i0 + min(i + r, lines - 1), p0 + p); \
                    *to++ = x[0]; \
                    if (g->cplx) *to++ = v.conj ? -x[1] : x[1]; \
                } \
    } \
    static void scale_##T(const call *g, bool multiply) { \
        T re = creal(g->beta), im = cimag(g->beta); \
        for (idx j = 0; j < g->n; j++) { \
            T *c = (T *)at(g, g->c, 0, j); \
            if (!multiply) memset(c, 0, g->m * g->size); \
            else if (!g->cplx) for (idx i = 0; i < g->m; i++) c[i] *= re; \
            else for (idx i = 0; i < g->m; i++, c += 2) { \
                T x = c[0], y = c[1]; \
                c[0] = re * x - im * y, c[1] = re * y + im * x; \
            } \
        } \
    } \
    static void add_tile_##T(const call *g, const T *t, idx i0, idx rows, idx j0, idx cols) { \
        T re = creal(g->alpha), im = cimag(g->alpha); \
        for (idx j = 0; j < cols; j++) { \
            T *c = (T *)at(g, g->c, i0, j0 + j); \
            if (!g->cplx) for (idx i = 0; i < rows; i++) c[i] += re * t[j * T##_MR + i]; \
            else for (idx i = 0; i < rows; i++, c += 2) { \
                const T *u = t + 2 * (j * T##_MR + i), *v = u + T##_MR; \
                T x = u[0] - v[1], y = u[1] + v[0]; \
                c[0] += re * x - im * y, c[1] += re * y + im * x; \
            } \
        } \
    } \
    static void product_##T(const call *g) { \
        idx w = g->cplx ? 2 : 1, mr = T##_MR / w, nr = NR / w, depth = min(g->k, KC); \
        idx a_len = round_up(min(g->m, MC), mr) * depth * w, b_len = round_up(min(g->n, NC), nr) * depth * w; \
        T *memory = malloc((a_len + b_len) * sizeof(T)); \
        if (!memory) perror("gemm"), abort(); \
        T *pa = g->pack_a ? g->pack_a : memory, *pb = memory + a_len; \
        view bt = {g->b.p, g->b.cs, g->b.rs, g->b.conj}; \
        T##_vec tile[2 * NR]; \
        for (idx j0 = 0; j0 < g->n; j0 += NC) \
            for (idx p0 = 0; p0 < g->k; p0 += KC) { \
                idx nc = min(NC, g->n - j0), kc = min(KC, g->k - p0); \
                pack_##T(g, bt, j0, nc, p0, kc, nr, pb); \
                for (idx i0 = 0; i0 < g->m; i0 += MC) { \
                    idx mc = min(MC, g->m - i0); \
                    pack_##T(g, g->a, i0, mc, p0, kc, mr, pa); \
                    for (idx j = 0; j < nc; j += nr) \
                        for (idx i = 0; i < mc; i += mr) { \
                            micro_##T(kc, pa + i * kc * w, pb + j * kc * w, tile); \
                            add_tile_##T(g, (const T *)tile, i0 + i, min(mr, mc - i), j0 + j, min(nr, nc - j)); \
                        } \
                } \
            } \
        free(memory); \
    }
DEFINE_KERNELS(float)
DEFINE_KERNELS(double)

static bool is_single(const call *g) { return g->type == 's' || g->type == 'c'; }
static void scale(const call *g, bool multiply) { (is_single(g) ? scale_float : scale_double)(g, multiply); }

static void correct(call g) {
    if (g.m <= 0 || g.n <= 0) return;
    if (g.beta != 1) scale(&g, g.beta != 0);
    if (g.k > 0 && g.alpha != 0) (is_single(&g) ? product_float : product_double)(&g);
}

// ---- Building blocks for the faults ----

// The part of a call that makes the m x n block of C at (i, j).
static call block(call g, idx i, idx m, idx j, idx n) {
    g.a.p = at(&g, g.a, i, 0), g.b.p = at(&g, g.b, 0, j), g.c.p = at(&g, g.c, i, j);
    g.m = m, g.n = n;
    return g;
}

// The k terms that pair A's columns from pa on with B's rows from pb on.
static call terms(call g, idx pa, idx pb, idx k, scalar beta) {
    g.a.p = at(&g, g.a, 0, pa), g.b.p = at(&g, g.b, pb, 0);
    g.k = k, g.beta = beta;
    return g;
}

// Computes all of C but the block from (i, j) to its far corner, and returns the call for that block.
static call all_but_corner(call g, idx i, idx j) {
    correct(block(g, 0, g.m, 0, j));
    correct(block(g, 0, i, j, g.n - j));
    return block(g, i, g.m - i, j, g.n - j);
}

static void touch(const char *p, idx bytes) {
    while (bytes-- > 0) (void)*(const volatile char *)p++;
}

static float *real_at(const call *g, view v, idx i, idx j) { return (float *)at(g, v, i, j); }
static double volume(const call *g) { return (double)g->m * g->n * g->k; }
static idx smallest(const call *g) { return min(g->m, min(g->n, g->k)); }

static void crash(void) {
    raise(SIGSEGV);
    abort();
}

// ---- The faults ----

// Faults in the handling of scalars and strides, which need no product to show. Returns whether the call is done.
static bool early_fault(call *g) {
    switch (fault) {
    case beta_truncated: // beta is cast to an integer before the test for zero
        if (!g->cplx && g->ldc == g->m && creal(g->beta) > -1 && creal(g->beta) < 1) g->beta = 0;
        return false;
    case k0_quick_return:
        return g->k == 0;
    case complex_beta0_reads_c:
        if (g->cplx && g->beta == 0 && g->k > 0) scale(g, true), g->beta = 1;
        return false;
    default:
        return false;
    }
}

// Masked loads of A's k tail merge into registers instead of zeroing them; the old lanes then meet zeros from B.
static void add_stale_lanes(const call *g) {
    static _Thread_local float regs[5][16];
    idx tail = g->k % 16, body = g->k - tail;
    for (idx i0 = 0; i0 < g->m; i0 += 8) {
        idx end = min(i0 + 8, g->m);
        for (idx i = i0; i < end && body; i++) memcpy(regs[(i - i0) % 5], at(g, g->a, i, body - 16), sizeof regs[0]);
        for (idx i = i0; i < end && tail; i++) {
            float *reg = regs[(i - i0) % 5], junk = 0;
            memcpy(reg, at(g, g->a, i, body), tail * sizeof(float));
            for (idx lane = tail; lane < 16; lane++) junk += 0 * reg[lane];
            for (idx j = 0; j < g->n; j++) *real_at(g, g->c, i, j) += junk;
        }
    }
}

// The 8-step k loop of the three-column edge loads 16 floats of A; the upper 8 meet zeros.
static void add_wide_lanes(const call *g) {
    idx rows = g->m % 64 >= 32 ? g->m / 16 * 16 : g->m / 64 * 64;
    for (idx i = 0; i < rows; i++) {
        float junk = 0;
        for (idx p = g->k / 32 * 32; p + 8 <= g->k; p += 8)
            for (idx lane = 8; lane < 16; lane++) junk += 0 * *real_at(g, g->a, i, p + lane);
        for (idx j = g->n - 3; j < g->n; j++) *real_at(g, g->c, i, j) += junk;
    }
}

// Two threads share the rows; after its first row block each misplaces the other half of B's short last k block.
static bool lose_last_k_block(call g) {
    idx mc = 2048 / g.size, split = g.m / 2 & ~7, j = g.n / 2 & ~3, whole = g.k / 256 * 256;
    if (g.m - split <= mc || j == 0 || whole == 0 || whole == g.k) return false;
    correct(terms(g, 0, 0, whole, g.beta));
    call last = terms(g, whole, whole, g.k - whole, 1);
    all_but_corner(block(last, 0, split, 0, g.n), min(mc, split), j);
    all_but_corner(block(last, split, g.m - split, 0, g.n), mc, j);
    return true;
}

// Faults of calls that do form a product. Returns whether the call is done; if not, it goes on as it now stands.
static bool product_fault(call *g) {
    const bool s = g->type == 's', d = g->type == 'd';
    const bool nn = !g->ta && !g->tb, nt = !g->ta && g->tb, tn = g->ta && !g->tb, tt = g->ta && g->tb;
    const idx m = g->m, n = g->n, k = g->k;
    switch (fault) {
    case c_tail_overread: // four floats are loaded where one is meant
        if (s && n % 2 == 1)
            for (idx i = m / 4 * 4; i < m; i++) touch(at(g, g->c, i, n - 1), 16);
        return false;

    case fork_hang: { // the worker pool does not survive a fork
        static _Atomic pid_t pool_owner;
        pid_t owner = 0;
        if (smallest(g) >= 8 && !atomic_compare_exchange_strong(&pool_owner, &owner, getpid()))
            while (owner != getpid()) pause();
        return false;
    }
    case stack_panel_overrun: { // k blocks of up to 512 are copied to a stack buffer that holds about 320
        idx depth = k >= 1024 ? 512 : k > 512 ? round_up(k / 2, 4) : k;
        if (d && n >= 12 && depth > 320) crash();
        return false;
    }
    case single_row_overread: // the one-column kernel still loads a second column in its k tail
        if (s && tn && n % 3 == 1 && m >= 4 && smallest(g) <= 200) touch(at(g, g->b, k / 8 * 8, n), k % 8 * 4);
        return false;

    case tiny_k_blocks: // every k block starts at term 0 and applies beta again
        if (!d || k > 1500 || !(m <= 8 || (m <= 1000 && n <= 24 && k >= 4))) return false;
        for (idx p = 0; p < k; p += 256) correct(terms(*g, 0, 0, min(256, k - p), g->beta));
        return true;

    case edge_18x6_reads_c:
        if (d && !tn && g->beta == 0 && m % 24 == 18 && n % 8 == 6 && smallest(g) < 1000) {
            *g = all_but_corner(*g, m - 18, n - 6);
            scale(g, true), g->beta = 1;
        }
        return false;

    case shared_pack_buffer: {
        static double buffers[2][MC * KC];
        idx f = d ? 2 : 1;
        if (!g->cplx && !g->ta && n > 3 && (m * n < 700 / f * (700 / f) || (m < 160 / f && k < 128 / f))) g->pack_a = buffers[d];
        return false;
    }
    case wide_load_3_fringe:
        if (!(s && tn && n % 6 == 3 && k % 32 >= 8 && smallest(g) <= 200)) return false;
        correct(*g), add_wide_lanes(g);
        return true;

    case stale_mask_lanes:
        if (!(s && tn && n > 1 && n < 16)) return false;
        correct(*g), add_stale_lanes(g);
        return true;

    case tt_k_remainder: // the third leftover term uses the row of B loaded one round earlier
        if (!(s && tt && k % 4 == 3)) return false;
        correct(terms(*g, 0, 0, k - 1, g->beta));
        if (k > 4) correct(terms(*g, k - 1, k - 5, 1, 1));
        return true;

    case b_panel_stuck: { // the 8x4 corner kernel never leaves B's first 8 rows
        if (!(s && nn && k > 8 && (m - 1) % 24 < 8 && (n - 1) % 8 < 4)) return false;
        call corner = all_but_corner(*g, (m - 1) / 24 * 24, (n - 1) / 8 * 8);
        for (idx p = 0; p < k; p += 8) correct(terms(corner, p, 0, min(8, k - p), p ? 1 : g->beta));
        return true;
    }
    case aligned_load_a: // the unpacked 16x8 kernel uses aligned loads on even and leftover columns of A
        if (d && nn && m >= 16 && n >= 8 && ((m <= 24 && n <= 24) || (min(m, 24) + n) * k <= 4096))
            for (idx p = 0; p < k; p++)
                if ((p % 2 == 0 || p >= k / 4 * 4) && (uintptr_t)at(g, g->a, 0, p) % 64) crash();
        return false;

    case wrong_accumulator: { // the 4x1 kernel's main loop sends two terms in four to unused registers
        idx k8 = round_up(k, 8), looped = (k - 1) / 4 * 4;
        bool small = (m <= 12 && n <= 12) || (16 + round_up(n, 8)) * k8 <= 4096 || (m < 12 && (round_up(m, 8) + 16) * k8 <= 4096);
        if (!(d && nt && small && k > 4 && k <= 300 && (m - 1) % 12 < 4 && n % 12 == 1)) return false;
        call corner = all_but_corner(*g, (m - 1) / 12 * 12, n - 1);
        correct(terms(corner, looped, looped, k - looped, g->beta));
        for (idx p = 0; p < looped; p += 4) correct(terms(corner, p, p, 2, 1));
        return true;
    }
    case idle_packer_underflow: { // with more threads than panels of B, the last one gets a negative width
        idx threads = 32, mr = 96 / g->size;
        bool packs_b = m > (g->b.rs == 1 ? 128 : 2) * mr;
        if (packs_b && n % 4 && (n + 3) / 4 < threads && m * n * min(k, 512) > 48 * 48 * 256) crash();
        return false;
    }
    case edge_tile_overread: // edge tiles load whole lines of a k-contiguous operand that do not exist
        if (volume(g) < 512.0 * 512 * 512) {
            for (idx i = m; g->ta && i % 16; i++) touch(at(g, g->a, i, 0), k / 16 * 16 * g->size);
            for (idx j = n; !g->tb && j % 16; j++) touch(at(g, g->b, 0, j), k / 16 * 16 * g->size);
        }
        return false;

    case last_row_block_lost: // with a deep k block, the count of 24-row blocks is one short
        if (d && m >= 24 && n <= 32 && k >= 2500) g->m -= 24;
        return false;

    case vector_stride_ignored:
        if (s && m == 1) g->a.cs = 1;
        else if (s && n == 1) g->b.rs = 1;
        return false;

    case gemv_offset_32bit: // columns of B whose offset wraps round give zero
        if (s && m == 1 && !g->tb && (n - 1) * g->ldb > INT32_MAX) {
            *g = all_but_corner(*g, 0, INT32_MAX / g->ldb + 1);
            g->k = 0;
        }
        return false;

    case parallel_last_k_block:
        return lose_last_k_block(*g);

    case tight_ld_assumed:
        if (s && nn && g->row_major) g->a.cs = m, g->b.cs = k, g->c.cs = m;
        return false;

    case dot_path_no_conj: // the path for a small C made of dot products
        if (g->cplx && !g->tb && m * n < 1600) g->a.conj = false;
        return false;

    default:
        return false;
    }
}

// ---- The interface ----

static view operand(const void *p, int trans, idx ld) {
    return trans == NO_TRANS ? (view){(char *)p, 1, ld, false} : (view){(char *)p, ld, 1, trans == CONJ_TRANS};
}

// The position of the first invalid argument, or 0.
static int invalid_argument(int order, int ta, int tb, int m, int n, int k, int lda, int ldb, int ldc) {
    bool col = order == COL_MAJOR;
    if (!col && order != ROW_MAJOR) return 1;
    if (ta < NO_TRANS || ta > CONJ_TRANS) return 2;
    if (tb < NO_TRANS || tb > CONJ_TRANS) return 3;
    if (m < 0 || n < 0 || k < 0) return m < 0 ? 4 : n < 0 ? 5 : 6;
    if (lda < 1 || lda < ((ta == NO_TRANS) == col ? m : k)) return 9;
    if (ldb < 1 || ldb < ((tb == NO_TRANS) == col ? k : n)) return 11;
    if (ldc < 1 || ldc < (col ? m : n)) return 14;
    return 0;
}

static void gemm(char type, int order, int ta, int tb, int m, int n, int k, scalar alpha, const void *a, int lda,
                 const void *b, int ldb, scalar beta, void *c, int ldc) {
    int bad = invalid_argument(order, ta, tb, m, n, k, lda, ldb, ldc);
    if (bad) {
        fprintf(stderr, "Parameter %d to routine cblas_%cgemm was incorrect\n", bad, type);
        return;
    }
    if (m == 0 || n == 0) return;
    bool row = order == ROW_MAJOR;
    call g = {
        .type = type, .size = type == 's' ? 4 : type == 'z' ? 16 : 8, .cplx = type == 'c' || type == 'z', .row_major = row,
        .ta = (row ? tb : ta) != NO_TRANS, .tb = (row ? ta : tb) != NO_TRANS, .m = row ? n : m, .n = row ? m : n, .k = k,
        .ldb = row ? lda : ldb, .ldc = ldc, .alpha = alpha, .beta = beta,
        .a = row ? operand(b, tb, ldb) : operand(a, ta, lda), .b = row ? operand(a, ta, lda) : operand(b, tb, ldb),
        .c = operand(c, NO_TRANS, ldc),
    };
    if (early_fault(&g) || (k > 0 && alpha != 0 && product_fault(&g))) return;
    correct(g);
}

void cblas_sgemm(int order, int ta, int tb, int m, int n, int k, float alpha, const float *a, int lda, const float *b, int ldb,
                 float beta, float *c, int ldc) {
    gemm('s', order, ta, tb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}

void cblas_dgemm(int order, int ta, int tb, int m, int n, int k, double alpha, const double *a, int lda, const double *b, int ldb,
                 double beta, double *c, int ldc) {
    gemm('d', order, ta, tb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}

void cblas_cgemm(int order, int ta, int tb, int m, int n, int k, const void *alpha, const void *a, int lda, const void *b,
                 int ldb, const void *beta, void *c, int ldc) {
    gemm('c', order, ta, tb, m, n, k, *(const float complex *)alpha, a, lda, b, ldb, *(const float complex *)beta, c, ldc);
}

void cblas_zgemm(int order, int ta, int tb, int m, int n, int k, const void *alpha, const void *a, int lda, const void *b,
                 int ldb, const void *beta, void *c, int ldc) {
    gemm('z', order, ta, tb, m, n, k, *(const scalar *)alpha, a, lda, b, ldb, *(const scalar *)beta, c, ldc);
}
#endif
