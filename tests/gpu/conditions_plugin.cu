// An f32 and f64 product that is right on an idle stream, with one fault for each calling condition of a GPU.
// PLUGIN_FAULT names the one in force. Nothing here waits without a limit.

#include "../../vendors/plugin/gemm_cts_plugin.h"

#include <cstdlib>
#include <cstring>
#include <cuda_runtime.h>

namespace {

enum Fault { NONE, STALE_TICKET, OWN_STREAM, NO_WAIT, DIRTY_WORKSPACE, PAST_WORKSPACE, ALL_RESIDENT, DIRTY_SHARED, ATOMICS, FEW_BITS, NATIVE };
const char *const NAMES[] = {"", "stale-ticket", "own-stream", "no-wait", "dirty-workspace", "past-workspace", "all-resident",
                             "dirty-shared", "atomics", "few-bits", "native"};
constexpr int THREADS = 256, SPLITS = 8;
Fault fault;
int sms;

struct Job {
    gemm_cts_product p;
    Fault fault;
    float *partial;   // Sums of each split of k, or null.
    bool atomic;      // The splits are added into one sum, in whatever order they end.
    int *ticket, due; // The kernel does its work only if the ticket has not been used.
    int *emulated_bits;
};

template <class T> __device__ T &at(const gemm_cts_matrix &x, int64_t i, int64_t j) {
    return static_cast<T *>(x.data)[x.row_major ? i * x.ld + j : i + j * x.ld];
}

__device__ uint64_t now() {
    uint64_t nanoseconds;
    asm volatile("mov.u64 %0, %globaltimer;" : "=l"(nanoseconds));
    return nanoseconds;
}

template <class T> __device__ T dot(const Job &job, int64_t i, int64_t j, int64_t from, int64_t to) {
    T sum = 0;
    for (int64_t l = from; l < to && job.p.alpha[0] != 0; l++) {
        T a = at<T>(job.p.a, i, l);
        sum += (job.emulated_bits && job.fault == FEW_BITS ? T(float(a)) : a) * at<T>(job.p.b, l, j);
    }
    return sum;
}

__global__ void split(Job job) {
    int64_t index = blockIdx.x * int64_t(THREADS) + threadIdx.x, outputs = job.p.m * job.p.n, k = job.p.k;
    if (index >= outputs) return;
    float sum = dot<float>(job, index % job.p.m, index / job.p.m, k * blockIdx.y / SPLITS, k * (blockIdx.y + 1) / SPLITS);
    if (job.atomic) atomicAdd(&job.partial[index], sum);
    else job.partial[blockIdx.y * outputs + index] = sum + (job.fault == DIRTY_WORKSPACE ? 0 * job.partial[blockIdx.y * outputs + index] : 0);
}

__device__ unsigned arrived;

template <class T> __global__ void finish(Job job) {
    __shared__ float unset[THREADS];
#if __CUDA_ARCH__ >= 900
    if (job.fault != NO_WAIT) cudaGridDependencySynchronize();
#endif
    if (job.ticket && *job.ticket > job.due) return;
    if (job.fault == ALL_RESIDENT) {
        // A barrier across the grid, which gives up if some blocks have not started.
        __shared__ bool is_complete;
        if (threadIdx.x == 0) {
            atomicAdd(&arrived, 1);
            for (uint64_t began = now(); !(is_complete = atomicAdd(&arrived, 0) == gridDim.x) && now() - began < 100000;) {}
        }
        __syncthreads();
        if (!is_complete) return;
    }
    T leak = job.fault == DIRTY_SHARED && __float_as_int(((volatile float *)unset)[threadIdx.x]) == -1 ? NAN : 0;
    int64_t outputs = job.p.m * job.p.n;
    for (int64_t index = blockIdx.x * int64_t(THREADS) + threadIdx.x; index < outputs; index += gridDim.x * int64_t(THREADS)) {
        int64_t i = index % job.p.m, j = index / job.p.m;
        T sum = job.partial ? 0 : dot<T>(job, i, j, 0, job.p.k), &d = at<T>(job.p.d, i, j);
        for (int part = 0; job.partial && part < (job.atomic ? 1 : SPLITS); part++) sum += job.partial[part * outputs + index];
        d = T(job.p.alpha[0]) * sum + (job.p.beta[0] == 0 ? 0 : T(job.p.beta[0]) * d) + leak;
    }
    if (job.emulated_bits && job.fault != NATIVE) *job.emulated_bits = 53;
}

__global__ void use(int *ticket) { ++*ticket; }

template <class T> T *allocate(size_t count) {
    T *start;
    cudaMalloc(&start, count * sizeof(T)), cudaMemset(start, 0, count * sizeof(T)), cudaDeviceSynchronize();
    return start;
}

int32_t multiply(const gemm_cts_call *call, uint32_t, const char **why) {
    static thread_local int *ticket = allocate<int>(1), calls = 0;
    static thread_local float *own = allocate<float>(1 << 20);
    static thread_local cudaStream_t side = nullptr;
    Job job = {*call->products, fault, nullptr, false, nullptr, 0, call->emulated_bits};
    int64_t outputs = job.p.m * job.p.n, needed = SPLITS * outputs * sizeof(float);
    bool is_single = !strcmp(call->type, "f32");
    auto stream = static_cast<cudaStream_t>(call->stream);
    cudaStreamCaptureStatus capture;
    cudaStreamIsCapturing(stream, &capture);
    if (outputs == 0) return GEMM_CTS_OK;
    if (fault == OWN_STREAM && !capture) {
        // It makes the caller wait for its work, but does not wait for the caller's.
        if (!side) cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking);
        for (int polls = 0; polls < 100 && cudaStreamQuery(stream) == cudaErrorNotReady; polls++) {}
        stream = side;
    }
    if (fault == STALE_TICKET) job.ticket = ticket, job.due = calls++;
    if (is_single && call->workspace_bytes >= (fault == PAST_WORKSPACE ? 1024 : needed)) {
        job.partial = static_cast<float *>(call->workspace);
    } else if (is_single && outputs <= 1 << 20 && (call->atomics == 1 || (fault == ATOMICS && call->atomics == 0))) {
        job.partial = own, job.atomic = true;
        cudaMemsetAsync(own, 0, outputs * sizeof(float), stream);
    }
    if (job.partial) split<<<dim3((outputs + THREADS - 1) / THREADS, SPLITS), THREADS, 0, stream>>>(job);
    if (fault == ALL_RESIDENT) {
        void *counter;
        cudaGetSymbolAddress(&counter, arrived), cudaMemsetAsync(counter, 0, sizeof arrived, stream);
    }
    cudaLaunchAttribute overlaps = {};
    overlaps.id = cudaLaunchAttributeProgrammaticStreamSerialization, overlaps.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t launch = {dim3(2 * sms), dim3(THREADS), 0, stream, &overlaps, 1};
    cudaLaunchKernelEx(&launch, is_single ? finish<float> : finish<double>, job);
    if (job.ticket) use<<<1, 1, 0, stream>>>(ticket);
    if (stream == side) cudaStreamSynchronize(side);
    cudaError_t error = cudaGetLastError();
    *why = cudaGetErrorName(error);
    return error == cudaSuccess || error == cudaErrorNotReady ? GEMM_CTS_OK : GEMM_CTS_FAILED;
}

int32_t open_device(uint32_t device, gemm_cts_description *description, const char **) {
    static const gemm_cts_entry entry = {"gemm", "f32 f64", GEMM_CTS_PLAIN,
                                         GEMM_CTS_CAPTURABLE | GEMM_CTS_WORKSPACE | GEMM_CTS_ATOMICS | GEMM_CTS_EMULATES, 0, 0};
    const char *name = getenv("PLUGIN_FAULT");
    for (int each = NONE; name && each <= NATIVE; each++)
        if (!strcmp(name, NAMES[each])) fault = Fault(each);
    description->entries = &entry, description->entry_count = 1;
    return cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, device) ? GEMM_CTS_UNAVAILABLE : GEMM_CTS_OK;
}

} // namespace

extern "C" const gemm_cts_functions *gemm_cts_plugin(void) {
    static const gemm_cts_functions functions = {GEMM_CTS_PLUGIN_VERSION, GEMM_CTS_CUDA_MEMORY, open_device, nullptr, multiply, nullptr};
    return &functions;
}
