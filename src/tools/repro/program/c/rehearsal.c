//? disturbed
int cuDeviceGetAttribute(int *, int, int), cuFuncSetAttribute(void *, int, int);
int cuModuleLoadData(void **, const char *), cuModuleGetFunction(void **, void *, const char *);
int cuLaunchKernel(void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *, void **, void **);

static const char older_ptx[] = $ptx$;
static const char ptx_for_sm_90[] = $ptx_for_sm_90$;

static int attribute(int number) {
    int value;
    CU(cuDeviceGetAttribute(&value, number, device));
    return value;
}

// Gets in the way of the next call, for 5 ms.
static void disturb(Caller *me, const Buffer *x) {
    static void *module;
    void *kernel;
    uint64_t wait = 5000000;
    if (!module) CU(cuModuleLoadData(&module, attribute(/* major version */ 75) >= 9 ? ptx_for_sm_90 : older_ptx));
    //? late_inputs
    // The operands are inverted, and a kernel on the call's own stream is slow to invert them back.
    struct { char *start; size_t bytes; } runs[16] = {0};
    for (int o = 0; o < OPERANDS; o++)
        if (!o || x[o].device != x[0].device) {
            const Stretch *s = x[o].of->stretches;
            runs[o].start = x[o].device + s->start, runs[o].bytes = s->length;
        }
    CU(cuModuleGetFunction(&kernel, module, "invert"));
    CU(cuLaunchKernel(kernel, 16, OPERANDS, 1, 256, 1, 1, 0, me->stream, (void *[]){runs, &(uint64_t){0}}, NULL));
    CU(cuStreamSynchronize(me->stream));
    CU(cuLaunchKernel(kernel, 16, OPERANDS, 1, 256, 1, 1, 0, me->stream, (void *[]){runs, &wait}, NULL));
    //? else
    static void *other_stream;
    int blocks = attribute(/* SMs */ 16), shared = attribute(/* shared memory of a block */ 97), stagger = 0;
    if (!other_stream) CU(cuStreamCreate(&other_stream, /* non-blocking */ 1));
    CU(cuModuleGetFunction(&kernel, module, "occupy"));
    CU(cuFuncSetAttribute(kernel, /* dynamic shared memory */ 8, shared));
    //? sms
    // A kernel on another stream takes all the SMs but $sms$.
    if ((blocks -= $sms$) < 1) QUIT(2, "the device has too few SMs");
    //? else
    // A kernel on another stream takes every SM twice over, and leaves them one by one.
    blocks *= 2, shared = shared / 2 - 1024, wait /= 4, stagger = 3 * wait / blocks;
    //? end
    (void)x;
    CU(cuStreamSynchronize(me->stream));
    CU(cuStreamSynchronize(other_stream));
    CU(cuLaunchKernel(kernel, blocks, 1, 1, 256, 1, 1, shared, other_stream, (void *[]){&wait, &stagger}, NULL));
    //? end
}

//? end
//? graph
int cuStreamBeginCapture_v2(void *, int), cuStreamEndCapture(void *, void **);
int cuGraphInstantiateWithFlags(void **, void *, uint64_t), cuGraphLaunch(void *, void *);
static void *replay;

//? end
//? sub_batch
static char *alone;

static size_t differing_in_sub_batch(const Buffer *x) {
    const Group *g = x->of->groups;
    size_t size = x->of->size * PARTS, differing = 0;
    for (size_t line = 0; line < $sub_batch$; line++)
        for (size_t i = 0, at = x->of->base + line * g->ld * size; i < g->length; i++, at += size)
            differing += memcmp(x->host + at, alone + at, size) != 0;
    return differing;
}

//? end
//? rehearsed
// The call before the one that is judged. Any error of its own is left for that one to show.
static void rehearse(Caller *me, Buffer *x) {
    //? scratch
    poison_scratch(me);
    //? end
    //? sub_batch
    prepare(me, x, data[me->round].inputs);
    if (sub_batch_call(me, x)) QUIT(2, "the library refuses the sub-batch");
    //? device
    take_back(me, &x[OUTPUT]);
    //? end
    alone = reserve(x[OUTPUT].of->capacity, PROT_READ | PROT_WRITE);
    EACH_STRETCH(&x[OUTPUT]) memcpy(alone + s->start, x[OUTPUT].host + s->start, s->length);
    //? else
    prepare(me, x, NULL);
    //? graph
    //? resident
    copies = 0;
    //? end
    void *graph;
    replay = NULL;
    if (call(me, x)) return;
    //? resident
    copies = 0, is_capturing = 1;
    //? end
    CU(cuStreamBeginCapture_v2(me->stream, /* relaxed */ 2));
    int status = call(me, x);
    if (status) QUIT(1, "FAULT: under capture the call gave status %d, expected 0", status);
    driver(1, "FAULT: the call cannot be captured", cuStreamEndCapture(me->stream, &graph));
    driver(1, "FAULT: the call cannot be captured", cuGraphInstantiateWithFlags(&replay, graph, 0));
    //? resident
    is_capturing = 0;
    //? end
    CU(cuGraphLaunch(replay, me->stream));
    //? else
    call(me, x);
    //? end
    take_back(me, &x[OUTPUT]);
    //? end
}

//? end
//? graph
static int call_by_replay(Caller *me, const Buffer *x) {
    if (!replay) return call(me, x);
    driver(1, "FAULT: the graph does not launch again", cuGraphLaunch(replay, me->stream));
    return 0;
}
#undef call
#define call call_by_replay

//? end
//? after_fork
static void call_in_child(Caller *me, Buffer *x) {
    int status = 0;
    pid_t child = fork();
    if (child < 0) QUIT(2, "cannot fork");
    if (!child) alarm($timeout$), prepare(me, x, data[me->round].inputs), _exit(call(me, x) || is_wrong(me, &x[OUTPUT]));
    if (waitpid(child, &status, 0) < 0 || status) QUIT(1, "FAULT: a forked child that made the call ended with status %#x", status);
}

//? end
