$header$

#define _GNU_SOURCE
//? finds
#include <dlfcn.h>
//? end
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
//? after_fork
#include <sys/wait.h>
//? end
#include <unistd.h>

enum { $operands$, OPERANDS, OUTPUT = $output$ };
#define IS_WRITTEN(o) ($is_written$)
enum { GROUPS = $groups$, PARTS = $parts$, ROUNDS = $rounds$, REPEAT = $repeat$, CALLERS = $callers$, GUARD = 16 << 20 };

// In elements: `count` matrices from `first`, `pitch` apart. Each has `lines` lines, `ld` apart, of `length`.
typedef struct { size_t count, first, pitch, lines, ld, length; } Group;
// In bytes: the elements and the poison around them. The rest of a buffer is never touched here.
typedef struct { size_t start, length; } Stretch;
typedef struct {
    const char *name;
    size_t size; // of a real number
    int is_float;
    uint64_t poison; // a signalling NaN, where the type has one, in whatever must be ignored
    size_t capacity, base; // the buffer's bytes, and where in them the operand begins
    Group groups[GROUPS];
    const Stretch *stretches;
} Operand;

static const Operand operands[$placement_count$][OPERANDS] = {$placements$};

//? device
// `host` is a copy, and `library` the address that the library is given for `device`.
typedef struct { const Operand *of; char *host, *device, *library; } Buffer;
//? else
typedef struct { const Operand *of; char *host, *library; } Buffer;
//? end

typedef struct {
    Buffer buffers[$placement_count$][OPERANDS];
    int side, round, wrong;
    //? statuses
    void *handle, *stream;
    const char *refused;
    //? end
    //? algorithms
    int algorithm, offered;
    //? end
    //? has_workspace
    Buffer scratch;
    void *workspace, *emulated_bits;
    size_t workspace_bytes;
    //? end
    //? lt
    int full_reduction;
    //? end
    //? repeatable
    double *before;
    int again;
    //? end
} Caller;

#define QUIT(code, ...) (printf(__VA_ARGS__), puts(""), _exit(code))
#define EACH_STRETCH(x) for (const Stretch *s = (x)->of->stretches; s->length; s++)

// Bytes from the start of a buffer to matrix `i` of group `g`.
static size_t start_of(const Operand *of, int g, size_t i) {
    //? scattered
    // From both ends inwards, so that no stride describes the order.
    i = i % 2 ? i / 2 : of->groups[g].count - 1 - i / 2;
    //? end
    return of->base + (of->groups[g].first + i * of->groups[g].pitch) * of->size * PARTS;
}

static inline void *matrix(const Buffer *x, int g, size_t i) { return x->library + start_of(x->of, g, i); }

// Addresses that take no memory until they are touched.
static char *reserve(size_t bytes, int access) {
    char *start = mmap(NULL, bytes, access, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) QUIT(2, "cannot map %zu bytes", bytes);
    return start;
}
//? finds

// A function of the library, or of one that is loaded with it.
static void *find(const char *name) {
    void *function = dlsym(RTLD_DEFAULT, name);
    if (!function) QUIT(2, "nothing that is loaded exports %s", name);
    return function;
}
//? end
