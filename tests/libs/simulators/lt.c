// A library in the shape of cuBLASLt: NVIDIA's, CoreX's, or hipBLASLt.

#include "front.h"

enum { TAG = 0x17, DESCRIPTOR_TAG, LAYOUT_TAG, PREFERENCE_TAG, EMULATION_TAG, ALGORITHM_TAG = 0xA160 };
enum { EPILOGUE_NONE = 1, EPILOGUE_RELU = 2, EPILOGUE_BIAS = 4, EPILOGUE_GELU = 32, EPILOGUE_AUX = 128, ROW_ORDER = 1 };
// The second algorithm needs a workspace, and aligned matrices where the API lets a caller promise them.
enum { ALGORITHMS_OFFERED = 2, WORKSPACE_NEEDED = 4096, ALIGNMENT_USED = 16 };
#define STATUSES BLAS_STATUSES

typedef struct {
    int tag, strategy;
    const void *bits;
} Emulation;

typedef struct {
    int tag;
    Compute compute;
    Type scalar, bias_type;
    Operation operations[2];
    int pointer_mode, epilogue;
    const void *bias, *scales[4], *amax;
    ScaleMode scale_modes[4];
    Operand aux;
    const Emulation *emulation;
} Descriptor;

typedef struct {
    int tag;
    Type type;
    int64_t rows, columns, ld, stride;
    int order, batch;
} Layout;

typedef struct {
    int tag;
    uint64_t workspace;
    uint32_t alignments[4];
} Preference;

typedef union {
    struct {
        int tag, id;
        uint8_t alignments[4];
        int32_t splits;
#ifndef LT_IS_AMD
        int32_t tile, reduction, swizzle, custom, stages;
        uint16_t cluster;
#endif
    };
    uint64_t words[LT_ALGORITHM_BYTES / 8];
} Algorithm;

typedef struct {
    Algorithm algorithm;
    size_t workspace;
    int status;
    float waves;
    int reserved[4];
} Offer;

static bool is(const void *object, int tag) { return object && *(const int *)object == tag; }

static size_t workspace_of(const Algorithm *algorithm) {
    return WORKSPACE_NEEDED * (size_t)(algorithm->id < ALGORITHMS_OFFERED ? algorithm->id : algorithm->splits - 1);
}

static int create(void **object, const void *value, size_t size) {
    if (!object) return STATUSES[BAD_POINTER];
    *object = memcpy(malloc(size), value, size);
    return 0;
}

EXPORT(int, LT "Create", Handle **handle) { return STATUSES[create_handle(handle, TAG)]; }
EXPORT(int, LT "Destroy", Handle *handle) { return STATUSES[destroy(handle, TAG)]; }
EXPORT(int, LT "MatmulDescDestroy", void *descriptor) { return STATUSES[destroy(descriptor, DESCRIPTOR_TAG)]; }
EXPORT(int, LT "MatrixLayoutDestroy", void *layout) { return STATUSES[destroy(layout, LAYOUT_TAG)]; }
EXPORT(int, LT "MatmulPreferenceDestroy", void *preference) { return STATUSES[destroy(preference, PREFERENCE_TAG)]; }

#ifdef LT_IS_AMD
EXPORT(int, LT "GetVersion", Handle *handle, int *version) {
    if (!is_handle(handle, TAG)) return STATUSES[BAD_HANDLE];
    *version = LT_VERSION;
    return 0;
}
#else
EXPORT(size_t, LT "GetVersion", void) { return BLAS_VERSION; }

EXPORT(int, LT "GetProperty", int property, int *value) {
    if (property < 0 || property > 2) return STATUSES[BAD_ENUM];
    *value = (int[]){BLAS_PROPERTIES}[property];
    return 0;
}
#endif

#ifdef LT_DESCRIPTOR_LACKS_SCALE_TYPE
EXPORT(int, LT "MatmulDescCreate", void **descriptor, int compute) {
    int scale_type = compute;
#else
EXPORT(int, LT "MatmulDescCreate", void **descriptor, int compute, int scale_type) {
#endif
    Descriptor new = {DESCRIPTOR_TAG, meaning(LT_SLOTS.computes, compute), meaning(LT_SLOTS.types, scale_type),
                      .operations = {OP_N, OP_N}, .epilogue = EPILOGUE_NONE};
    return new.compute && new.scalar ? create(descriptor, &new, sizeof new) : STATUSES[BAD_VALUE];
}

EXPORT(int, LT "MatrixLayoutCreate", void **layout, int type, uint64_t rows, uint64_t columns, int64_t ld) {
    Layout new = {LAYOUT_TAG, meaning(LT_SLOTS.types, type), rows, columns, ld, .batch = 1};
    return new.type ? create(layout, &new, sizeof new) : STATUSES[BAD_VALUE];
}

EXPORT(int, LT "MatmulPreferenceCreate", void **preference) {
    Preference new = {PREFERENCE_TAG, 0, {LT_ALIGNMENT, LT_ALIGNMENT, LT_ALIGNMENT, LT_ALIGNMENT}};
    return create(preference, &new, sizeof new);
}

// Reads an attribute's value, which must have just the attribute's size. Gives 0 if anything is wrong.
static Attribute take(const Number *table, int number, const void *from, size_t size, int64_t *value) {
    Attribute attribute = meaning(table, number);
    bool wide = attribute == BIAS || (attribute >= SCALE_A && attribute <= AUX_LD) || attribute == BATCH_STRIDE ||
                attribute == WORKSPACE || attribute == EMULATION;
    if (!from || size != (wide ? 8 : attribute == FAST_ACCUMULATION ? 1 : 4)) return 0;
    *value = wide ? *(const int64_t *)from : size == 1 ? *(const int8_t *)from : *(const int32_t *)from;
    return attribute;
}

static int status_of(bool valid) { return STATUSES[valid ? OK : BAD_VALUE]; }

EXPORT(int, LT "MatmulDescSetAttribute", Descriptor *descriptor, int number, const void *from, size_t size) {
    int64_t value;
    Attribute attribute =
        is(descriptor, DESCRIPTOR_TAG) ? take(LT_DESCRIPTOR_ATTRIBUTES, number, from, size, &value) : 0;
    switch (attribute) {
    case TRANSA ... TRANSB:
        return status_of((descriptor->operations[attribute - TRANSA] = meaning(OPERATIONS, value)) != 0);
    case SCALE_TYPE: return status_of((descriptor->scalar = meaning(LT_SLOTS.types, value)) != NO_TYPE);
    case BIAS_TYPE: return status_of((descriptor->bias_type = meaning(LT_SLOTS.types, value)) != NO_TYPE);
    case POINTER_MODE: return status_of(meaning(LT_POINTER_MODES, descriptor->pointer_mode = value));
    case EPILOGUE: return status_of(meaning(LT_EPILOGUES, descriptor->epilogue = value));
    case FAST_ACCUMULATION: return status_of(value == 0 || value == 1);
    case SM_COUNT_TARGET: return status_of(value >= 0);
    case EMULATION: return status_of(is(descriptor->emulation = (const void *)value, EMULATION_TAG));
    case BIAS: descriptor->bias = (const void *)value; return 0;
    case AMAX: descriptor->amax = (const void *)value; return 0;
    case AUX: descriptor->aux.address = (const void *)value; return 0;
    case AUX_LD: descriptor->aux.ld = value; return 0;
    case AUX_TYPE: return status_of((descriptor->aux.type = meaning(LT_SLOTS.types, value)) != NO_TYPE);
    case SCALE_MODE_A ... SCALE_MODE_B:
        descriptor->scale_modes[attribute - SCALE_MODE_A] = value;
#ifdef LT_IS_AMD
        if (value == TILED_32_E8M0) descriptor->scale_modes[attribute - SCALE_MODE_A] = PLAIN_32_E8M0;
        else if (value != ONE_F32 && value != OUTER_F32) return STATUSES[BAD_VALUE];
#endif
        // SIMULATOR_OLD_LT stands for a release that has no scale modes.
        return status_of(value >= 0 && value <= SQUARE_128_F32 && !getenv("SIMULATOR_OLD_LT"));
    case SCALE_A ... SCALE_D: descriptor->scales[attribute - SCALE_A] = (const void *)value; return 0;
    default: return STATUSES[BAD_VALUE];
    }
}

#ifdef HAS_EMULATION
EXPORT(int, LT "EmulationDescCreate", void **emulation) {
    return create(emulation, &(Emulation){.tag = EMULATION_TAG}, sizeof(Emulation));
}

EXPORT(int, LT "EmulationDescDestroy", void *emulation) { return STATUSES[destroy(emulation, EMULATION_TAG)]; }

EXPORT(int, LT "EmulationDescSetAttribute", Emulation *emulation, int number, const void *from, size_t size) {
    if (number == 0 && size == 4) return memcpy(&emulation->strategy, from, size), 0;
    if (number == 5 && size == 8) return memcpy(&emulation->bits, from, size), 0;
    return STATUSES[BAD_VALUE];
}
#endif

EXPORT(int, LT "MatrixLayoutSetAttribute", Layout *layout, int number, const void *from, size_t size) {
    int64_t value;
    switch (is(layout, LAYOUT_TAG) ? take(LT_LAYOUT_ATTRIBUTES, number, from, size, &value) : 0) {
    case ORDER:
#ifndef LT_IS_AMD // hipBLASLt accepts the order, and multiplies as if it were by columns.
        layout->order = value;
#endif
        return status_of(value == 0 || value == ROW_ORDER);
    case BATCH_COUNT: layout->batch = value; return 0;
    case BATCH_STRIDE: layout->stride = value; return 0;
    default: return STATUSES[BAD_VALUE];
    }
}

EXPORT(int, LT "MatmulPreferenceSetAttribute", Preference *preference, int number, const void *from, size_t size) {
    int64_t value;
    Attribute attribute =
        is(preference, PREFERENCE_TAG) ? take(LT_PREFERENCE_ATTRIBUTES, number, from, size, &value) : 0;
    switch (attribute) {
    case WORKSPACE: preference->workspace = value; return 0;
    case REDUCTIONS: return status_of(value >= 0 && value <= 7);
    case ALIGNMENT_A ... ALIGNMENT_D:
        preference->alignments[attribute - ALIGNMENT_A] = value;
        return status_of(value > 0 && (value & (value - 1)) == 0);
    default: return STATUSES[BAD_VALUE];
    }
}

// The manual's conditions on block scales. A caller who breaks them gets a crash here, since an error may pass for a skip.
static void check_blocks(const Product *product) {
    ScaleMode a = product->a.scale_mode, b = product->b.scale_mode;
    bool is_fp4 = product->a.type == E2M1, by_128 = a / 2 == VECTOR_128_F32 / 2 && b / 2 == a / 2;
    if (!a && !b && !is_fp4) return;
    bool pairs = by_128 ? a == VECTOR_128_F32 || b == VECTOR_128_F32 : a == b;
    bool fits = product->k % (is_fp4 ? 32 : 16) == 0 && (!by_128 || (product->m % 4 == 0 && product->n % 4 == 0));
    bool is_tn = product->a.transposed && !product->b.transposed;
    bool suits_type = a == PLAIN_32_E8M0 || is_fp4 == (a == TILED_16_E4M3);
    if (!pairs || !fits || !is_tn || !suits_type || product->d.scale || product->batch > 1) abort();
}

// Turns descriptors into a product without addresses, in which a matrix in row order is a transposed one.
static Outcome describe(const Handle *handle, const Descriptor *descriptor, const Layout *layouts[4],
                        Product *product) {
    if (!is_handle(handle, TAG) || !is(descriptor, DESCRIPTOR_TAG)) return BAD_HANDLE;
    Operand *operands[] = {&product->a, &product->b, &product->c, &product->d};
    int64_t rows[4], columns[4];
    for (int i = 0; i < 4; i++) {
        const Layout *layout = layouts[i];
        if (!is(layout, LAYOUT_TAG)) return BAD_HANDLE;
        Operand *operand = operands[i];
        *operand = (Operand){layout->type, NULL, layout->ld, layout->stride, .scale = descriptor->scales[i],
                             .scale_mode = descriptor->scale_modes[i]};
        if (!set_operation(operand, i < 2 ? descriptor->operations[i] : OP_N)) return BAD_VALUE;
        rows[i] = operand->transposed ? layout->columns : layout->rows;
        columns[i] = operand->transposed ? layout->rows : layout->columns;
        operand->transposed ^= layout->order == ROW_ORDER;
        if (rows[i] < 0 || columns[i] < 0 || !ld_fits(operand, rows[i], columns[i])) return BAD_SIZE;
        if (layout->batch != layouts[0]->batch || layout->batch < 1 || layout->stride < 0) return BAD_SIZE;
        if (operand->scale && sim_size_of(layouts[0]->type) != 1) return BAD_VALUE;
    }
    product->m = rows[3], product->n = columns[3], product->k = columns[0], product->batch = layouts[0]->batch;
    if (rows[0] != rows[3] || rows[2] != rows[3] || rows[1] != columns[0]) return BAD_SIZE;
    if (columns[1] != columns[3] || columns[2] != columns[3]) return BAD_SIZE;

    Type out = product->d.type;
    const Combination *row =
        combination(LT_SLOTS.combinations, product->a.type, product->b.type, out, descriptor->compute);
    // Beside an FP8 output, C, the bias and the auxiliary output have 16 bits.
    bool is_narrow = out == E4M3 || out == E5M2;
    if (is_narrow) out = sim_size_of(product->c.type) == 2 ? product->c.type : NO_TYPE;
    if (!row || row->scalar != descriptor->scalar || product->c.type != out) return UNSUPPORTED;
#ifndef LT_IS_AMD
    if (!is_narrow && (product->d.scale || descriptor->amax)) return BAD_VALUE;
#endif
    check_blocks(product);
    product->amax = descriptor->amax;
    if (descriptor->emulation && descriptor->emulation->strategy == 2) product->emulated_bits = descriptor->emulation->bits;
    product->scalar_type = row->scalar;
    product->narrowed = narrowed_by(row->compute);

    int epilogue = descriptor->epilogue;
    if (product->c.transposed != product->d.transposed) return UNSUPPORTED;
    if (epilogue != EPILOGUE_NONE && (product->d.transposed || out == CF32 || out == I32)) return UNSUPPORTED;
    product->activation = epilogue & EPILOGUE_RELU ? RELU : epilogue & EPILOGUE_GELU ? GELU : NO_ACTIVATION;
    if (epilogue & EPILOGUE_AUX) {
        product->aux = descriptor->aux;
        if (!product->aux.type) product->aux.type = product->d.type;
        if (!product->aux.address || product->aux.ld % 8 || product->aux.ld < product->m) return BAD_VALUE;
    }
    if (epilogue & EPILOGUE_BIAS) {
        product->bias = descriptor->bias;
        product->bias_type = descriptor->bias_type ? descriptor->bias_type : out;
        bool beside_fp8 = sim_size_of(product->a.type) == 1 && sim_size_of(product->bias_type) == 2;
        if (product->bias_type != out && product->bias_type != row->scalar && !beside_fp8) return UNSUPPORTED;
    }
    return OK;
}

EXPORT(int, LT "MatmulAlgoGetHeuristic", Handle *handle, const Descriptor *descriptor, const Layout *a, const Layout *b,
       const Layout *c, const Layout *d, const Preference *preference, int wanted, Offer *offers, int *found) {
    if (!is(preference, PREFERENCE_TAG) || wanted < 1 || !offers || !found) return STATUSES[BAD_VALUE];
    *found = 0;
    Outcome outcome = describe(handle, descriptor, (const Layout *[]){a, b, c, d}, &(Product){0});
#ifdef LT_IS_AMD
    // It has no algorithm for an empty output either.
    if (outcome == UNSUPPORTED || (outcome == OK && d->rows * d->columns == 0)) return 0;
#endif
    if (outcome) return STATUSES[outcome];
    for (int id = 0; id < ALGORITHMS_OFFERED && id < wanted && preference->workspace >= id * (size_t)WORKSPACE_NEEDED;
         id++) {
        Offer *offer = &offers[(*found)++];
        // Only the status is zero, so that a caller who looks for it elsewhere finds no success.
        memset(offer, 0xEE, sizeof *offer);
        offer->algorithm = (Algorithm){.tag = ALGORITHM_TAG, .id = id, .splits = 1};
        offer->workspace = id * WORKSPACE_NEEDED, offer->status = 0, offer->waves = 1;
        for (int i = 0; i < 4; i++) {
            uint32_t promised = preference->alignments[i];
            offer->algorithm.alignments[i] = id == 0 ? 1 : promised < ALIGNMENT_USED ? promised : ALIGNMENT_USED;
        }
    }
    return 0;
}

#ifndef LT_IS_AMD
#include "lt_tuning.h"
#endif

// An output in row order is the column-major output of the transposed product.
static void transpose(Product *product) {
    Product given = *product;
    product->m = given.n, product->n = given.m, product->a = given.b, product->b = given.a;
    product->a.transposed ^= true, product->b.transposed ^= true;
    product->c.transposed = product->d.transposed = false;
}

EXPORT(int, LT "Matmul", Handle *handle, const Descriptor *descriptor, const void *alpha, const void *a,
       const Layout *la, const void *b, const Layout *lb, const void *beta, const void *c, const Layout *lc, void *d,
       const Layout *ld, const Algorithm *algorithm, void *workspace, size_t workspace_bytes, void *stream) {
    Product product = {.stream = stream};
    Outcome outcome = describe(handle, descriptor, (const Layout *[]){la, lb, lc, ld}, &product);
    if (outcome) return STATUSES[outcome];
    if (!sim_is_stream(stream) || (workspace_bytes && !sim_is_allocated(workspace, workspace_bytes)))
        return STATUSES[BAD_VALUE];
    if (!c || (descriptor->epilogue & EPILOGUE_BIAS && !descriptor->bias)) return STATUSES[BAD_POINTER];
    if (algorithm) {
        if (algorithm->tag != ALGORITHM_TAG || workspace_bytes < workspace_of(algorithm)) return STATUSES[BAD_VALUE];
        const void *addresses[] = {a, b, c, d};
        for (int i = 0; i < 4; i++)
            if ((uintptr_t)addresses[i] % algorithm->alignments[i]) return STATUSES[UNSUPPORTED];
    }
    product.a.address = a, product.b.address = b, product.c.address = c, product.d.address = d;
#ifndef LT_IS_AMD
    if (algorithm && (outcome = apply(algorithm, descriptor, &product))) return STATUSES[outcome];
#endif
    if (product.d.transposed) transpose(&product);
#ifdef LT_IS_AMD
    // Whatever the mode's name, any but the host's makes alpha a vector on the device and leaves beta on the host.
    if (descriptor->pointer_mode) {
        product.row_alphas = alpha;
        return STATUSES[launch(&product, product.scalar_type == I32 ? (void *)&(int32_t){1} : &(float){1}, beta,
                               false)];
    }
#endif
    return STATUSES[launch(&product, alpha, beta, descriptor->pointer_mode)];
}
