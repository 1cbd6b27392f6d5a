static Caller callers[CALLERS];
//? concurrent
static pthread_barrier_t together;
//? end

//? watched
static void on_signal(int number, siginfo_t *info, void *unused) {
    (void)unused;
    //? invalid
    if (number == SIGABRT) QUIT(0, "ok: the library rejected the call by aborting");
    //? end
    if (number == SIGALRM) QUIT(1, "FAULT: the call did not return within $timeout$ s");
    for (int c = 0; c < CALLERS && number == SIGSEGV; c++)
        for (const Buffer *x = callers[c].buffers[callers[c].side], *end = x + OPERANDS; x < end; x++)
            if ((uintptr_t)info->si_addr - (uintptr_t)x->library + GUARD < x->of->capacity + 2 * GUARD)
                QUIT(1, "FAULT: the library touched byte %td from %s, which is unmapped or read-only",
                    (char *)info->si_addr - (x->library + x->of->base), x->of->name);
    QUIT(1, "FAULT: the call ended in signal %d (%s)", number, strsignal(number));
}

//? invalid
static void at_exit(void) { QUIT(0, "ok: the library rejected the call by exiting"); }
//? else
static void at_exit(void) { QUIT(1, "FAULT: the library ended the process"); }
//? end

//? end
//? float_state
#ifdef __x86_64__
// The x87 control word above MXCSR, less its sticky flags.
static const uint64_t wanted_state = $x86_state$;
static uint64_t get_state(void) {
    uint32_t sse;
    uint16_t x87;
    __asm__ volatile("stmxcsr %0; fnstcw %1" : "=m"(sse), "=m"(x87) : : "memory");
    return (uint64_t)x87 << 16 | (sse & 0xffc0);
}
static void set_state(uint64_t state) {
    uint32_t sse = state & 0xffff;
    uint16_t x87 = (uint16_t)(state >> 16);
    __asm__ volatile("fnclex; ldmxcsr %0; fldcw %1" : : "m"(sse), "m"(x87) : "memory");
}
#else
static const uint64_t wanted_state = $arm_state$;
static uint64_t get_state(void) {
    uint64_t state;
    __asm__ volatile("mrs %0, fpcr" : "=r"(state) : : "memory");
    return state;
}
static void set_state(uint64_t state) { __asm__ volatile("msr fpcr, %0" : : "r"(state) : "memory"); }
#endif

//? end
//? races
// Preparing and checking take far longer than a call, so the callers seldom meet. Here they do little but call.
static void race(Caller *me, Buffer *x) {
    const Stretch *s = x[OUTPUT].of->stretches;
    char *output = x[OUTPUT].host + s->start, *before = malloc(s->length), *last = malloc(s->length);
    prepare(me, x, data[me->round].inputs), memcpy(before, output, s->length);
    pthread_barrier_wait(&together);
    for (int repeat = 0; repeat < 8 * REPEAT && !me->wrong; repeat++) {
        memcpy(output, before, s->length);
        if (call(me, x)) break;
        if (repeat && !memcmp(output, last, s->length)) continue;
        memcpy(last, output, s->length), me->wrong = is_wrong(me, &x[OUTPUT]);
    }
    free(before), free(last);
}

//? end
static void *run_round(void *caller) {
    Caller *me = caller;
    Buffer *x = me->buffers[me->side];
    //? device
    enter_device();
    //? end
    for (int repeat = 0; repeat < REPEAT; repeat++) {
        //? rehearsed
        rehearse(me, x);
        //? end
        prepare(me, x, data[me->round].inputs);
        //? scratch
        poison_scratch(me);
        //? end
        //? invalid
        uint64_t before = checksum(&x[OUTPUT]);
        //? end
        //? repeatable
        me->again = repeat > 0;
        //? end
        //? lt
        me->full_reduction = 1;
        //? end
        //? concurrent
        pthread_barrier_wait(&together);
        //? end
        //? watched
        alarm($timeout$);
        //? end
        //? float_state
        uint64_t usual = get_state();
        set_state(usual | wanted_state);
        //? end
        //? disturbed
        disturb(me, x);
        //? end
        //? statuses
        int status = call(me, x);
        //? else
        call(me, x);
        //? end
        //? caller_state
        unsigned long long state = get_state(), expected = usual | wanted_state;
        //? end
        //? float_state
        set_state(usual);
        //? end
        //? caller_state
        if (state != expected)
            QUIT(1, "FAULT: floating-point control state: got %#llx, expected %#llx", state, expected);
        if (write(STDOUT_FILENO, "", 0)) QUIT(1, "FAULT: the library closed the standard output");
        //? end
        //? lingers
        usleep(25000); // Work that the library left running may still write, or crash.
        //? end
        //? device
        for (int o = 0; o < OPERANDS; o++)
            if (IS_WRITTEN(o)) take_back(me, &x[o]);
        //? end
        //? unguarded
        for (int o = 0; o < OPERANDS; o++)
            if (!IS_WRITTEN(o)) compare_input(me, &x[o]);
        //? end
        //? watched
        alarm(0);
        //? end
        //? invalid
        if (checksum(&x[OUTPUT]) != before) QUIT(1, "FAULT: an invalid call changed the output");
        //? statuses
        if (!status) QUIT(1, "FAULT: an invalid call: got status 0, expected an error");
        //? end
        //? else
        //? statuses
        if (status && has_strayed(&x[OUTPUT])) QUIT(1, "FAULT: the call wrote outside its output, and gave status %d", status);
        //? may_decline
        if (DECLINED(status)) {
            puts("the library declines this call, as it may");
            continue;
        }
        //? end
        if (UNAVAILABLE(status)) QUIT(2, "this machine cannot make the call: status %d", status);
        if (status)
            QUIT(1, "FAULT: %.*s gave status %d, expected 0", (int)strcspn(me->refused, "("), me->refused, status);
        //? end
        //? sub_batch
        size_t differing = differing_in_sub_batch(&x[OUTPUT]);
        //? end
        if (!me->wrong) me->wrong = is_wrong(me, &x[OUTPUT]);
        //? sub_batch
        if (!me->wrong && differing)
            QUIT(1, "FAULT: %zu elements have other bits when the first $sub_batch$ lines are computed alone", differing);
        //? end
        //? emulated
        //? device
        take_back(me, &me->scratch);
        //? end
        if (!me->wrong && *(int32_t *)me->scratch.host <= 0) QUIT(2, "the library did not emulate f64 in this call");
        //? end
        //? after_fork
        if (!me->wrong) call_in_child(me, x);
        //? end
        //? further
        for (int o = 0; o < OPERANDS && !me->wrong; o++)
            if (o != OUTPUT && IS_WRITTEN(o)) me->wrong = is_further_wrong(&x[o], data[me->round].further[o]);
        //? end
        //? end
    }
    //? races
    race(me, x);
    //? end
    return NULL;
}

// Stops at the first round that goes wrong.
static int goes_wrong(void) {
    //? patient
    // This failure may come and go, so it gets many chances.
    //? end
    for (int turn = 0; turn < $turns$; turn++) {
        //? earlier
        Buffer *larger = callers[0].buffers[$sides$];
        prepare(callers, larger, NULL), earlier_call(callers, larger);
        //? device
        take_back(callers, &larger[OUTPUT]);
        //? end
        //? end
        for (int c = 0; c < CALLERS; c++)
            callers[c].side = turn / ROUNDS % $sides$, callers[c].round = turn % ROUNDS * CALLERS + c, callers[c].wrong = 0;
        //? concurrent
        pthread_t threads[CALLERS];
        for (int c = 0; c < CALLERS; c++)
            if (pthread_create(&threads[c], NULL, run_round, &callers[c])) QUIT(2, "cannot start a thread");
        for (int c = 0; c < CALLERS; c++) pthread_join(threads[c], NULL);
        for (int c = 0; c < CALLERS; c++)
            if (callers[c].wrong) return 1;
        //? else
        run_round(callers);
        if (callers[0].wrong) return 1;
        //? end
    }
    return 0;
}

int main(void) {
    setvbuf(stdout, NULL, _IONBF, 0);
    //? initialise
    $initialise$();
    //? end
    //? device
    open_device();
    //? end
    for (Caller *me = callers; me < callers + CALLERS; me++) {
        for (int place = 0; place < $placement_count$; place++)
            for (int o = 0; o < OPERANDS; o++)
                me->buffers[place][o].of = &operands[place][o], allocate(&me->buffers[place][o]);
        //? aliased
        // B is the same buffer as A.
        for (int side = 0; side < $sides$; side++)
            me->buffers[side][B] = me->buffers[side][A], me->buffers[side][B].of = &operands[side][B];
        //? end
        //? repeatable
        me->before = (double *)reserve(operands[0][OUTPUT].capacity * 8, PROT_READ | PROT_WRITE);
        //? end
        //? device
        open_stream(me);
        //? end
        //? scratch
        poison_scratch(me);
        //? end
        //? opens
        int status = open_library(me);
        if (status) QUIT(2, "%s gave status %d", me->refused, status);
        //? end
    }
    //? fixes_threads
    ((void (*)(int64_t))find("$set_dynamic$"))(0);
    //? end
    //? threads
    ((void (*)(int64_t))find("$set_threads$"))($threads$);
    //? end
    //? concurrent
    pthread_barrier_init(&together, NULL, CALLERS);
    //? end
    //? watched
    const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGALRM, 0};
    for (const int *number = signals; *number; number++)
        sigaction(*number, &(struct sigaction){.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO}, NULL);
    atexit(at_exit);
    //? end
    //? algorithms
    int wrong = 0;
    for (int algorithm = 0; algorithm < callers[0].offered; algorithm++) {
        for (int c = 0; c < CALLERS; c++) callers[c].algorithm = algorithm;
        wrong |= goes_wrong();
    }
    //? else
    int wrong = goes_wrong();
    //? end
    QUIT(wrong, wrong ? "FAULT: $symbol$ is wrong" : "ok: $symbol$ is right");
}
