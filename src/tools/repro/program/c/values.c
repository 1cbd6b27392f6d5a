// Each round's elements in storage order, without padding. `N*x` is x, N times, and `?` is poison.
//? complex
// A comma joins the two parts of a complex number.
//? end
//? bits
// Inputs that are narrower than float are given as their bits.
//? end
typedef struct {
    const char *inputs[OPERANDS];
    //? two_bounds
    // The second of each holds for an algorithm that reduces in the compute type.
    const char *expected[2], *tolerance[2];
    //? else
    const char *expected, *tolerance;
    //? end
    //? further
    // The true values and the tolerances of each further output.
    const char *further[OPERANDS][2];
    //? end
} Data;

static const Data data[ROUNDS * CALLERS] = {$data$};

typedef struct { const char *rest, *word; size_t left; } Reader;

// Returns 0 for `?`.
static int next(Reader *reader, int single, double value[2]) {
    char *end;
    if (!reader->left) {
        size_t count = strtoull(reader->rest, &end, 10);
        reader->left = *end == '*' ? count : 1, reader->word = *end == '*' ? end + 1 : reader->rest;
        reader->rest = reader->word + strcspn(reader->word, " ") + 1;
    }
    reader->left--;
    value[0] = single ? strtof(reader->word, &end) : strtod(reader->word, &end);
    value[1] = *end != ',' ? 0 : single ? strtof(end + 1, NULL) : strtod(end + 1, NULL);
    return *reader->word != '?';
}

#define EACH_ELEMENT(of) \
    for (int g = 0; g < GROUPS; g++) \
        for (size_t i = 0; i < (of)->groups[g].count && (i == 0 || (of)->groups[g].pitch); i++) \
            for (size_t line = 0; line < (of)->groups[g].lines; line++) \
                for (size_t at = 0; at < (of)->groups[g].length; at++)
#define ELEMENT(x) ((x)->host + start_of((x)->of, g, i) + (line * (x)->of->groups[g].ld + at) * (x)->of->size * PARTS)

static void poison(const Operand *of, char *start, size_t bytes) {
    for (size_t at = 0; at < bytes; at += of->size) memcpy(start + at, &of->poison, of->size);
}

static void store(const Buffer *x, const char *text) {
    const Operand *of = x->of;
    Reader reader = {text, NULL, 0};
    double value[2];
    EACH_ELEMENT(of) {
        if (!next(&reader, of->is_float && of->size == 4, value)) continue;
        for (int part = 0; part < PARTS; part++) {
            char *to = ELEMENT(x) + part * of->size;
            if (!of->is_float) memcpy(to, &(int64_t){(int64_t)value[part]}, of->size);
            else if (of->size == 4) *(float *)to = (float)value[part];
            else *(double *)to = value[part];
        }
    }
}

// Without inputs, every element is poison.
static void prepare(Caller *me, Buffer *x, const char *const *inputs) {
    for (int o = 0; o < OPERANDS; o++) {
        //? not device
        protect(&x[o], 0, x[o].of->capacity, PROT_READ | PROT_WRITE);
        //? end
        EACH_STRETCH(&x[o]) poison(x[o].of, x[o].host + s->start, s->length);
    }
    for (int o = 0; o < OPERANDS; o++)
        if (inputs && inputs[o]) store(&x[o], inputs[o]);
    for (int o = 0; o < OPERANDS; o++) hand_over(me, &x[o], IS_WRITTEN(o));
}

//? invalid
static uint64_t checksum(const Buffer *x) {
    uint64_t sum = 0;
    EACH_STRETCH(x) for (size_t at = 0; at < s->length; at++)
        sum = (sum ^ (uint8_t)x->host[s->start + at]) * 0x100000001b3;
    return sum;
}
//? else
//? f16
static double load_16_bits(const char *from) {
    int bits = *(const uint16_t *)from, exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent ? ldexp(fraction + 1024, exponent - 25) : ldexp(fraction, -24);
    return exponent == 31 && fraction ? NAN : (bits >> 15 ? -1 : 1) * (exponent == 31 ? INFINITY : size);
}

//? end
//? bf16
static double load_16_bits(const char *from) {
    return (union { uint32_t bits; float value; }){(uint32_t)*(const uint16_t *)from << 16}.value;
}

//? end
static double load(const Operand *of, const char *from) {
    (void)of;
    //? sixteen
    if (of->size == 2) return load_16_bits(from);
    //? end
    //? fp8
    static const double values[256] = {$fp8_values$};
    if (of->size == 1) return values[*(const uint8_t *)from];
    //? end
    return *(const $output_type$ *)from;
}

static int is_near(double got, double expected, double tolerance) {
    return isnan(expected) ? isnan(got) : got == expected || fabs(got - expected) <= tolerance;
}

// Says whether anything around the output's elements has changed. It poisons the elements to see that.
static int has_strayed(const Buffer *x) {
    const Operand *of = x->of;
    size_t changed = 0;
    EACH_ELEMENT(of) poison(of, ELEMENT(x), of->size * PARTS);
    EACH_STRETCH(x) {
        for (size_t at = s->start; at < s->start + s->length; at += of->size)
            if (memcmp(x->host + at, &of->poison, of->size) && ++changed <= 4)
                printf("byte %td from %s is not an element: got %.$digits$g, expected it untouched\n",
                    (ptrdiff_t)(at - of->base), of->name, load(of, x->host + at));
    }
    return changed > 0;
}

//? further
static int is_further_wrong(const Buffer *x, const char *const texts[2]) {
    const Operand *of = x->of;
    Reader values = {texts[0], NULL, 0}, tolerances = {texts[1], NULL, 0};
    size_t wrong = 0;
    EACH_ELEMENT(of) {
        double got = load(of, ELEMENT(x)), expected[2], tolerance[2];
        int judged = next(&values, 0, expected);
        next(&tolerances, 0, tolerance);
        if (judged && !is_near(got, expected[0], tolerance[0]) && ++wrong <= 4)
            printf("%s[%zu,%zu]: got %.10g, expected %.10g\n", of->name, $row_column$, got, expected[0]);
    }
    return has_strayed(x) || wrong;
}

//? end
// Says whether an element of the output is wrong, or anything around them has changed.
static int is_wrong(Caller *me, const Buffer *x) {
    const Operand *of = x->of;
    Reader values = {data[me->round].expected$bound$, NULL, 0};
    Reader tolerances = {data[me->round].tolerance$bound$, NULL, 0};
    size_t seen = 0, wrong = 0;
    EACH_ELEMENT(of) {
        double got[2] = {load(of, ELEMENT(x)), PARTS == 2 ? load(of, ELEMENT(x) + of->size) : 0}, expected[2], tolerance[2];
        int judged = next(&values, 0, expected);
        next(&tolerances, 0, tolerance);
        //? repeatable
        // What the same call gave before is expected to the bit.
        if (me->again) judged = 1, tolerance[0] = 0, memcpy(expected, &me->before[2 * seen], sizeof got);
        memcpy(&me->before[2 * seen], got, sizeof got);
        //? end
        int right = is_near(got[0], expected[0], tolerance[0]) && is_near(got[1], expected[1], tolerance[0]);
        //? complex
        // No one specifies which part becomes Inf or NaN.
        if (!isfinite(expected[0]) || !isfinite(expected[1])) right = !isfinite(got[0]) || !isfinite(got[1]);
        //? end
        if (judged && !right && ++wrong <= 4) {
            //? batched
            printf("group %d, matrix %zu, ", g, i);
            //? end
            //? complex
            printf("%s[%zu,%zu]: got %.$digits$g%+.$digits$gi, expected %.$digits$g%+.$digits$gi", of->name, $row_column$,
                got[0], got[1], expected[0], expected[1]);
            //? else
            printf("%s[%zu,%zu]: got %.$digits$g, expected %.$digits$g", of->name, $row_column$, got[0], expected[0]);
            //? end
            if (tolerance[0] > 0) printf(" within %.3g", tolerance[0]);
            //? repeatable
            if (me->again) printf(", as the same call gave before");
            //? end
            puts("");
        }
        seen++;
    }
    if (wrong) printf("%zu of %zu elements are wrong\n", wrong, seen);
    return has_strayed(x) || wrong;
}
//? end
