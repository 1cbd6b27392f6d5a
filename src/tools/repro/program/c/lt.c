$declare_create$
$declare_create_descriptor$
$declare_set_descriptor$
$declare_create_layout$
$declare_set_layout$
//? forced
$declare_create_algorithm$
$declare_set_algorithm$
$declare_check_algorithm$
//? else
$declare_create_preference$
$declare_set_preference$
$declare_heuristic$
//? describes
$declare_describe_algorithm$
//? end
//? end
//? emulated
$declare_create_emulation$
$declare_set_emulation$
//? end
$prototype$
//? registers
#define $symbol$ WATCHED($symbol$)
//? end

// A result of the heuristic, which begins with an algorithm.
typedef uint64_t Result[$result_words$];
#define SET(function, object, attribute, type, ...) TRY(function(object, attribute, &(type){__VA_ARGS__}, sizeof(type)))
#define ALIGNMENT(one, other) (1u << __builtin_ctzll((uintptr_t)(one) | (uintptr_t)(other) | 256))

static int open_library(Caller *me) {
    //? not named_workspace
    me->workspace = scratch(me->workspace_bytes = $workspace_bytes$);
    //? end
    me->offered = 1;
    TRY($create$(&me->handle));
    return 0;
}

//? forced
// Takes the status of a call with the configuration, which the library has not promised to run.
static inline int offered(int status) {
    if (status && !DECLINED(status)) QUIT(2, "the library does not run this configuration: status %d", status);
    return status;
}
//? else
//? describes
static int property(const void *algorithm, int attribute) {
    int value = 0;
    return $describe_algorithm$(algorithm, attribute, &value, sizeof value, &(size_t){0}) ? -1 : value;
}

//? end
// Of the algorithms that the heuristic offers, gives the one whose turn it is.
static inline int choose(Caller *me, void *descriptor, void *a, void *b, void *c, void *d, void *preference, void **offer) {
    //? all_algorithms
    enum { WANTED = 32 };
    //? else
    enum { WANTED = 1 };
    //? end
    static _Thread_local Result results[WANTED];
    uint64_t *algorithm = NULL;
    int found = 0, usable = 0;
    memset(results, 0, sizeof results);
    TRY($heuristic$(me->handle, descriptor, a, b, c, d, preference, WANTED, results, &found));
    for (int i = 0; i < found; i++) {
        int failed = memcmp((char *)results[i] + $result_status$, &(int32_t){0}, 4);
        if (!failed && usable++ <= me->algorithm) algorithm = results[i];
    }
    if (!algorithm) return me->refused = "the heuristic, which offers no algorithm,", -1;
    //? all_algorithms
    if (usable > me->offered) me->offered = usable;
    //? end
    //? describes
    int reduction = property(algorithm, $algorithm_reduction$);
    me->full_reduction &= reduction == 0 || reduction == $full_reduction$;
    static _Atomic int announced = -1;
    if (announced != me->algorithm)
        printf("offer %d: algorithm %d, tile %d, stages %d, split-K %d, reduction %d\n", announced = me->algorithm,
            property(algorithm, $algorithm_id$), property(algorithm, $algorithm_tile$),
            property(algorithm, $algorithm_stages$), property(algorithm, $algorithm_split$), reduction);
    //? else
    me->full_reduction = 0;
    //? end
    return *offer = algorithm, 0;
}

// Takes the status of a product that ran with such an algorithm.
static inline int offered(int status) {
    //? not invalid
    //? may_decline
    if (DECLINED(status)) return status;
    //? end
    if (UNAVAILABLE(status)) return status;
    if (status) QUIT(1, "FAULT: $symbol$ gave status %d for an algorithm that the heuristic offered", status);
    //? end
    return status;
}
//? end

$calls$
