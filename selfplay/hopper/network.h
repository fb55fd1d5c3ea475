// The whole network of models/resnet in one kernel, for 64 channels.
//
// A warpgroup keeps a board's trunk in its accumulators, as [channel, place of the strip]. A layer's
// inputs lie in shared memory as [8 channels][place][channel], so each of a kernel's seven cells is
// the same matrix product from another address. Two warpgroups hold two boards and take turns at the
// tensor cores, or they hold the two parts of one large board.
#pragma once

#include <cuda_fp16.h>

#include "hex.h"

constexpr int CHANNELS = 64, GROUPS = CHANNELS / 8, TAPS = 7, LAYERS = 2 * BLOCKS;
constexpr int WARPGROUP = 128, BOARDS_PER_BLOCK = 2 / PARTS;
constexpr int ACCUMULATORS = PART_LENGTH / 2, PLACES = STRIDE + STRIP + STRIDE;
// Places off the board start from here, so every ReLU leaves them zero and nothing needs a mask.
constexpr float OFF_BOARD = -1e30f;

// As `packed` in weights.py lays them out. A uint4 is eight input channels in float16.
using Tile = uint4[GROUPS][CHANNELS];
using Pooling = uint4[CHANNELS][2 * GROUPS];
struct Ends {
    uint4 stem[TAPS][2][CHANNELS];
    Tile move_hidden, move_output;
};
struct Kernels {
    Ends ends;
    Tile trunk[LAYERS][TAPS];
    Pooling block_pooling[BLOCKS / 2], move_pooling, board_pooling[2];
};
struct Biases {
    float stem[CHANNELS], trunk[LAYERS][CHANNELS], move_hidden[CHANNELS], move_output[CHANNELS];
    float board_pooling[2][CHANNELS], board_output_kernel[2][CHANNELS], board_output;
};

struct Shared {
    Tile stages[2][TAPS];  // the first and the second layer of a block
    Ends ends;
    uint4 planes[BOARDS_PER_BLOCK][GROUPS][PLACES];
    float summaries[2][2 * CHANNELS];  // each warpgroup's sums, then its maxima
    uint64_t is_loaded[2];
    int times_used[2];
};

DEVICE uint32_t address_of(const void* shared) { return __cvta_generic_to_shared(shared); }

// Of a matrix without swizzling, whose two halves of eight channels lie `apart` rows from each other.
DEVICE uint64_t descriptor(uint32_t address, int apart) {
    return uint64_t(8) << 32 | (address >> 4 | apart << 16);
}

struct Pair {
    float low, high;  // a thread's two channels, eight apart
};

using Sums = float[ACCUMULATORS];

// Keeps the compiler from moving their uses across the asynchronous products.
DEVICE void pin(Sums& sums) {
#pragma unroll
    for (float& sum : sums) asm volatile("" : "+f"(sum)::"memory");
}

DEVICE float quad_sum(float value) {
    value += exchanged(value, 1);
    return value + exchanged(value, 2);
}

DEVICE float quad_max(float value) {
    value = fmaxf(value, exchanged(value, 1));
    return fmaxf(value, exchanged(value, 2));
}

// A quarter of a board's standardised means and maxima, in each thread of a quad.
struct Summary {
    float inputs[32], level;

    DEVICE Pair through(const Pooling& kernel, int channel) const {
        float sums[2] = {};
#pragma unroll
        for (int item = 0; item < 8; item++) {
            uint4 eight = __ldg(&kernel[channel + item / 4 * 8][thread() % 4 * 4 + item % 4]);
#pragma unroll
            for (int at = 0; at < 8; at++)
                sums[item / 4] += __half2float(reinterpret_cast<__half*>(&eight)[at]) * inputs[item % 4 * 8 + at];
        }
        return {quad_sum(sums[0]), quad_sum(sums[1])};
    }
};

struct Warpgroup {
    Shared& shared;
    const Kernels& kernels;
    const Biases& biases;
    int index, layers_in_all, layers_done = 0;

    DEVICE int team() const { return index / PARTS; }
    DEVICE int first_place() const { return index % PARTS * PART_LENGTH; }
    DEVICE int warp() const { return threadIdx.x % WARPGROUP / WARP; }
    DEVICE int channel() const { return 16 * warp() + thread() / 4; }
    DEVICE int place(int sum) const { return first_place() + sum / 4 * 8 + thread() % 4 * 2 + sum % 2; }
    DEVICE Pair pair_of(const float* row) const { return {__ldg(row + channel()), __ldg(row + channel() + 8)}; }
    DEVICE static float for_sum(Pair pair, int sum) { return sum & 2 ? pair.high : pair.low; }

    DEVICE void sync_team() { asm volatile("bar.sync %0, %1;" ::"r"(1 + team()), "n"(PARTS * WARPGROUP) : "memory"); }
    DEVICE void await_turn() { asm volatile("bar.sync %0, 256;" ::"r"(3 + index) : "memory"); }
    DEVICE void pass_turn() { asm volatile("bar.arrive %0, 256;" ::"r"(4 - index) : "memory"); }

    DEVICE void publish() {
        asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
        sync_team();
    }

    DEVICE void load_layer(int number) {
        uint32_t barrier = address_of(&shared.is_loaded[number % 2]), bytes = sizeof(shared.stages[0]);
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes) : "memory");
        asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
                     ::"r"(address_of(shared.stages[number % 2])), "l"(kernels.trunk[number % LAYERS]),
                     "r"(bytes), "r"(barrier) : "memory");
    }

    DEVICE void await_layer() {
        uint32_t barrier = address_of(&shared.is_loaded[layers_done % 2]), is_there;
        do {
            asm volatile("{.reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p;}"
                         : "=r"(is_there) : "r"(barrier), "r"(layers_done / 2 % 2) : "memory");
        } while (!is_there);
    }

    template <int taps, int groups> DEVICE void begin_products(Sums& sums, const void* kernel) {
        uint64_t weights = descriptor(address_of(kernel), CHANNELS);
        uint64_t planes = descriptor(address_of(&shared.planes[team()][0][first_place()]), PLACES);
        pin(sums);
        asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
        for (int tap = 0; tap < taps; tap++) {
            int cell = taps == 1 ? 4 : tap + 1, shift = cell / 3 * STRIDE + cell % 3 - 1;
#pragma unroll
            for (int group = 0; group < groups; group += 2)
                WGMMA(sums, weights + (tap * groups + group) * CHANNELS, planes + group * PLACES + shift);
        }
        asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
    }

    DEVICE void end_products(Sums& sums) {
        asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
        pin(sums);
        sync_team();
    }

    template <int taps, int groups> DEVICE void convolve(Sums& sums, const void* kernel) {
        begin_products<taps, groups>(sums, kernel);
        end_products(sums);
    }

    // The last team to finish with a layer's weights fetches the next in their place.
    DEVICE void trunk_layer(Sums& sums, int stage) {
        await_layer();
        if (PARTS == 1) await_turn();
        begin_products<TAPS, GROUPS>(sums, shared.stages[stage]);
        if (PARTS == 1) pass_turn();
        end_products(sums);
        if (threadIdx.x % (PARTS * WARPGROUP) == 0 && layers_done + 2 < layers_in_all &&
            (PARTS == 2 || atomicAdd(&shared.times_used[stage], 1) % 2))
            load_layer(layers_done + 2);
        sync_warp();
        layers_done++;
    }

    // After a ReLU, as the next layer's inputs.
    DEVICE void store(const Sums& sums, float scale = 1) {
        int group = 2 * warp() + thread() / 8 % 2;
        uint32_t row = address_of(&shared.planes[team()][group][STRIDE + first_place() + thread() % 8]);
#pragma unroll
        for (int at = 0; at < ACCUMULATORS; at += 4) {
            uint32_t halves[2];
            for (int half = 0; half < 2; half++)
                asm("cvt.rn.relu.satfinite.f16x2.f32 %0, %1, %2;" : "=r"(halves[half])
                    : "f"(scale * sums[at + 2 * half + 1]), "f"(scale * sums[at + 2 * half]));
            asm volatile("stmatrix.sync.aligned.m8n8.x2.trans.shared.b16 [%0], {%1, %2};"
                         ::"r"(row + 32 * at), "r"(halves[0]), "r"(halves[1]) : "memory");
        }
        publish();
    }

    DEVICE void start_from(Sums& sums, Pair bias, const Sums& trunk) {
#pragma unroll
        for (int at = 0; at < ACCUMULATORS; at++) sums[at] = fmaf(trunk[at], 1e-20f, for_sum(bias, at));
    }

    DEVICE void pool(const Sums& trunk) {
        float sums[2] = {}, tops[2] = {};
#pragma unroll
        for (int at = 0; at < ACCUMULATORS; at++)
            sums[at / 2 % 2] += fmaxf(trunk[at], 0), tops[at / 2 % 2] = fmaxf(tops[at / 2 % 2], trunk[at]);
        for (int half = 0; half < 2; half++) {
            float sum = quad_sum(sums[half]), top = quad_max(tops[half]);
            if (thread() % 4 < 2)
                shared.summaries[index][thread() % 2 * CHANNELS + channel() + 8 * half] = thread() % 2 ? top : sum / CELLS;
        }
    }

    DEVICE Summary summary() {
        Summary found;
        float mean = 0, variance = 0;
#pragma unroll
        for (int at = 0; at < 32; at++) {
            float input = shared.summaries[index][thread() % 4 * 32 + at];
            if (PARTS == 2) {
                float other = shared.summaries[1 - index][thread() % 4 * 32 + at];
                input = thread() % 4 < 2 ? input + other : fmaxf(input, other);
            }
            mean += found.inputs[at] = input;
        }
        mean = (mean + exchanged(mean, 1)) / CHANNELS;
#pragma unroll
        for (float& input : found.inputs) input -= mean, variance += input * input;
        float scale = rsqrtf((variance + exchanged(variance, 1)) / CHANNELS + SMALLEST_SPREAD * SMALLEST_SPREAD);
#pragma unroll
        for (float& input : found.inputs) input *= scale;
        found.level = __shfl_sync(~0u, mean, 0) + SMALLEST_SPREAD;
        return found;
    }

    DEVICE void stem(Sums& trunk, const Inputs& inputs) {
        for (int cell = threadIdx.x % (PARTS * WARPGROUP); cell < CELLS; cell += PARTS * WARPGROUP) {
            uint32_t bits = inputs.planes[cell];
            auto two = [&](int plane) { return ((bits >> plane & 1) | (bits >> plane & 2) << 15) * 0x3c00; };
            for (int group = 0; group < 2; group++)
                shared.planes[team()][group][STRIDE + place_of(cell)] = {
                    two(8 * group), two(8 * group + 2), two(8 * group + 4), two(8 * group + 6)};
        }
        publish();
        Pair bias = pair_of(biases.stem);
        int first = place(0);
        asm volatile("" : "+r"(first));  // or the tests below are made once, and fill the registers
#pragma unroll
        for (int at = 0; at < ACCUMULATORS; at++) {
            unsigned where = first + at / 4 * 8 + at % 2;
            trunk[at] = where % STRIDE < SIDE && where < SIDE * STRIDE ? for_sum(bias, at) : OFF_BOARD;
        }
        convolve<TAPS, 2>(trunk, shared.ends.stem);
    }

    DEVICE void block(Sums& trunk, int number) {
        Pair first = pair_of(biases.trunk[2 * number]), second = pair_of(biases.trunk[2 * number + 1]);
        if (number % 2) pool(trunk);
        store(trunk);
        if (number % 2) {
            Pair offset = summary().through(kernels.block_pooling[number / 2], channel());
            second = {second.low + offset.low, second.high + offset.high};
        }
        Sums hidden;
        start_from(hidden, first, trunk);
        trunk_layer(hidden, 0);
        store(hidden);
#pragma unroll
        for (int at = 0; at < ACCUMULATORS; at++) trunk[at] += for_sum(second, at);
        trunk_layer(trunk, 1);
    }

    DEVICE void value_head(const Summary& pooled, Heads& heads) {
        float term = 0;
        for (int half = 0; half < 2; half++) {
            Pair unit = pooled.through(kernels.board_pooling[half], channel());
            Pair bias = pair_of(biases.board_pooling[half]), weight = pair_of(biases.board_output_kernel[half]);
            term += fmaxf(unit.low + bias.low, 0) * weight.low + fmaxf(unit.high + bias.high, 0) * weight.high;
        }
        term = warp_sum(term) / 4 + biases.board_output / 4;
        if (!thread() && !first_place()) heads.value_terms[warp()] = term;
    }

    DEVICE void evaluate(const Inputs& inputs, Heads& heads) {
        Sums trunk, cells;
        stem(trunk, inputs);
#pragma unroll 1
        for (int number = 0; number < BLOCKS; number++) block(trunk, number);
        pool(trunk);
        sync_team();
        Summary pooled = summary();
        value_head(pooled, heads);
        Pair offset = pooled.through(kernels.move_pooling, channel()), bias = pair_of(biases.move_hidden);
        store(trunk, HEAD_LEVEL / pooled.level);
        start_from(cells, {bias.low + offset.low, bias.high + offset.high}, trunk);
        convolve<1, GROUPS>(cells, shared.ends.move_hidden);
        store(cells);
        start_from(trunk, pair_of(biases.move_output), cells);
        convolve<1, GROUPS>(trunk, shared.ends.move_output);
        if (channel() < 2) {
            float* row = channel() ? heads.advantages : heads.logits;
#pragma unroll
            for (int at = 0; at < ACCUMULATORS; at += 4) row[place(at)] = trunk[at], row[place(at + 1)] = trunk[at + 1];
        }
        sync_warp();
    }
};

// Each block takes `rounds` times BOARDS_PER_BLOCK boards.
__global__ __launch_bounds__(2 * WARPGROUP, 1) void evaluate_boards(
    const Kernels* kernels, const Biases* biases, const Inputs* inputs, Heads* heads, int rounds) {
    extern __shared__ __align__(128) uint4 memory[];
    Shared& shared = *reinterpret_cast<Shared*>(memory);
    Warpgroup group{shared, *kernels, *biases, __shfl_sync(~0u, int(threadIdx.x / WARPGROUP), 0), rounds * LAYERS};
    if (!threadIdx.x) {
        for (uint64_t& barrier : shared.is_loaded)
            asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(address_of(&barrier)) : "memory");
        asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
        for (int stage = 0; stage < 2; stage++) shared.times_used[stage] = 0, group.load_layer(stage);
    }
    for (int at = threadIdx.x; at < sizeof(Ends) / 16; at += 2 * WARPGROUP)
        reinterpret_cast<uint4*>(&shared.ends)[at] = reinterpret_cast<const uint4*>(&kernels->ends)[at];
    for (int at = threadIdx.x; at < sizeof(shared.planes) / 16; at += 2 * WARPGROUP)
        reinterpret_cast<uint4*>(shared.planes)[at] = {};
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    __syncthreads();
    if (PARTS == 1 && group.index) group.pass_turn();
#pragma unroll 1
    for (int round = 0; round < rounds; round++) {
        int board = (blockIdx.x * rounds + round) * BOARDS_PER_BLOCK + group.team();
        group.evaluate(inputs[board], heads[board]);
    }
    if (PARTS == 1 && !group.index) group.await_turn();
}
