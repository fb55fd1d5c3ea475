"""The convolution as machine code for this CPU, written at run time and called from `jit`."""
