$abi$
static const gemm_cts_functions *plugin;
//? not tile
static uint32_t entry;
//? end

static int open_library(Caller *me) {
    static gemm_cts_description description;
    const char *why = NULL;
    me->offered = 1;
    if (plugin) return 0;
    plugin = gemm_cts_plugin();
    if (plugin->open($ordinal$, &description, &why)) QUIT(2, "the plugin does not open: %s", why ? why : "no reason");
    //? tile
    if (!plugin->tile) QUIT(2, "the plugin has no tiles");
    return 0;
    //? else
    for (; entry < description.entry_count; entry++)
        if (!strcmp(description.entries[entry].name, "$symbol$") && description.entries[entry].kind == $kind$) return 0;
    QUIT(2, "the plugin has no entry $symbol$ of this kind");
    //? end
}

static int answer(Caller *me, int status, const char *why) {
    if (status && why) printf("the plugin says: %s\n", why);
    return me->refused = "$symbol$", status;
}

//? not tile
// Runs the algorithm whose turn it is, of those that the plugin offers.
static int multiply(Caller *me, const gemm_cts_product *products, const gemm_cts_extension *extensions, size_t count,
    const void *bias, float *amax) {
    const gemm_cts_call call = {entry, "$spelling$", products, (int64_t)count, me->stream, $epilogue$, bias, $scales$,
        extensions, "$scale_type$", amax, me->workspace, $plugin_settings$, me->emulated_bits};
    const char *why = NULL;
    int offered = 0, algorithm = 0;
    if (plugin->algorithm) {
        while (offered < 1024 && plugin->algorithm(&call, offered)) offered++;
        if (!offered) return answer(me, GEMM_CTS_UNSUPPORTED, "no algorithm");
        algorithm = me->algorithm < offered ? me->algorithm : offered - 1;
        //? all_algorithms
        if (offered > me->offered) me->offered = offered;
        //? end
        static _Atomic int announced = -1;
        if (announced != me->algorithm)
            printf("offer %d: %s\n", announced = me->algorithm, plugin->algorithm(&call, algorithm));
    }
    //? registers
    int status = WATCHED(plugin->multiply)(&call, algorithm, &why);
    //? else
    int status = plugin->multiply(&call, algorithm, &why);
    //? end
    return answer(me, status, why);
}

//? end
$calls$
