"""Hex self-play in two CUDA kernels, for NVIDIA's Hopper GPUs (H100, H200)."""
