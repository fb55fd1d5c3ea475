// What games.py calls. Built for a CPU, it has the search alone.
#include "lane.h"

// As `_Batch` in games.py has it.
struct Batch {
    Recipe recipe;
    Window window;
    Lane* lanes;
    Inputs* inputs;
    Heads* heads;
    const void *kernels, *biases;
    uint64_t seed;
    int count;
};

DEVICE void tick(const Batch& batch, int index, Scratch& scratch) {
    Lane& lane = batch.lanes[index];
    Player{lane.progress, lane, scratch, batch.inputs[index], batch.recipe, batch.window}.tick(
        batch.heads[index], batch.seed + index);
}

extern "C" int lane_bytes() { return sizeof(Lane); }

#ifndef __CUDACC__

extern "C" void search(const Batch* batch) {
    Scratch scratch;
    for (int index = 0; index < batch->count; index++) tick(*batch, index, scratch);
}

#else
#include "network.h"

constexpr int LANES_PER_BLOCK = 2, ROUNDS = 4;

__global__ __launch_bounds__(LANES_PER_BLOCK * WARP, 16) void tick_lanes(const __grid_constant__ Batch batch) {
    __shared__ Scratch scratch[LANES_PER_BLOCK];
    tick(batch, blockIdx.x * LANES_PER_BLOCK + threadIdx.x / WARP, scratch[threadIdx.x / WARP]);
}

// Each board size has a library and so a stream of its own, and fills the others' gaps.
static cudaStream_t stream() {
    static cudaStream_t made = nullptr;
    if (!made) {
        cudaStreamCreateWithFlags(&made, cudaStreamNonBlocking);
        cudaFuncSetAttribute(evaluate_boards, cudaFuncAttributeMaxDynamicSharedMemorySize, sizeof(Shared));
    }
    return made;
}

extern "C" void search(const Batch* batch) {
    tick_lanes<<<batch->count / LANES_PER_BLOCK, LANES_PER_BLOCK * WARP, 0, stream()>>>(*batch);
}

extern "C" void evaluate(const Batch* batch) {
    evaluate_boards<<<batch->count / (ROUNDS * BOARDS_PER_BLOCK), 2 * WARPGROUP, sizeof(Shared), stream()>>>(
        static_cast<const Kernels*>(batch->kernels), static_cast<const Biases*>(batch->biases),
        batch->inputs, batch->heads, ROUNDS);
}

// Waits for both. Gives what went wrong, if anything.
extern "C" const char* finish() {
    cudaStreamSynchronize(stream());
    cudaError_t error = cudaGetLastError();
    return error ? cudaGetErrorString(error) : nullptr;
}
#endif
