//? scratch
// The workspace ends at the end of this buffer, and the word for emulation is at its start. All is NaN before a call.
#define WORKSPACE_BYTES ((size_t)$workspace_bytes$)
#define SCRATCH_BYTES (((WORKSPACE_BYTES + 256) / $granule$ + 1) * $granule$)
static const Operand of_scratch = {.name = "the workspace", .capacity = SCRATCH_BYTES,
    .base = (SCRATCH_BYTES - WORKSPACE_BYTES) / 256 * 256, .stretches = (const Stretch[]){{0, SCRATCH_BYTES}, {0}}};

// Gives the library this much of the workspace's end.
static inline void use_workspace(Caller *me, size_t bytes) {
    me->workspace = bytes ? me->scratch.library + of_scratch.base + (WORKSPACE_BYTES - bytes) / 256 * 256 : NULL;
    me->workspace_bytes = bytes;
}

static void poison_scratch(Caller *me) {
    if (!me->scratch.of) me->scratch.of = &of_scratch, allocate(&me->scratch);
    //? not device
    protect(&me->scratch, 0, SCRATCH_BYTES, PROT_READ | PROT_WRITE);
    //? end
    memset(me->scratch.host, 0xff, SCRATCH_BYTES), hand_over(me, &me->scratch, 1);
    //? named_workspace
    use_workspace(me, WORKSPACE_BYTES);
    //? end
    //? emulated
    me->emulated_bits = me->scratch.library;
    //? end
}

//? end
