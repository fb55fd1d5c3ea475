// A warp's collective operations. On a CPU, where the tests run the search, a warp is one thread.
#pragma once

#include <cmath>
#include <cstdint>

#ifdef __CUDACC__
#define DEVICE __device__ __forceinline__
constexpr int WARP = 32;
DEVICE int thread() { return threadIdx.x % WARP; }
DEVICE void sync_warp() { __syncwarp(); }
template <class T> DEVICE T exchanged(T value, int mask) { return __shfl_xor_sync(~0u, value, mask); }
DEVICE int fetch_and_add(int* counter) { return atomicAdd(counter, 1); }
#else
#include <algorithm>
using std::min;
#define DEVICE inline
constexpr int WARP = 1;
DEVICE int thread() { return 0; }
DEVICE void sync_warp() {}
template <class T> DEVICE T exchanged(T value, int) { return value; }
DEVICE int fetch_and_add(int* counter) { return (*counter)++; }
#endif

// Shares a loop among the threads. Each gets the same indices every time.
#define EACH(index, count) for (int index = thread(); index < (count); index += WARP)

// For the smaller integer use min: on Hopper with CUDA 13.0, negating this gives wrong results.
template <class T> DEVICE T larger(T one, T other) { return one > other ? one : other; }

template <class T> DEVICE T warp_sum(T value) {
    for (int mask = WARP / 2; mask; mask /= 2) value += exchanged(value, mask);
    return value;
}

template <class T> DEVICE T warp_max(T value) {
    for (int mask = WARP / 2; mask; mask /= 2) value = larger(value, exchanged(value, mask));
    return value;
}

// Adds one to a counter that all warps share, and gives what it held.
DEVICE int count_one(int* counter) { return warp_sum(thread() ? 0 : fetch_and_add(counter)); }

struct Argmax {
    float score = -INFINITY;
    int index = -1;

    DEVICE void offer(float other, int at) {
        if (other > score) score = other, index = at;
    }
    DEVICE int of_warp() const { return warp_max(score == warp_max(score) ? index : -1); }
};

// SplitMix64. All threads of a warp hold the same state.
struct Random {
    uint64_t state;

    DEVICE uint64_t bits() {
        uint64_t z = state += 0x9e3779b97f4a7c15;
        z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
        z = (z ^ z >> 27) * 0x94d049bb133111eb;
        return z ^ z >> 31;
    }
    DEVICE int below(int count) { return (bits() >> 32) * count >> 32; }
    DEVICE float uniform() { return ((bits() >> 41) + 0.5f) / (1 << 23); }
};
