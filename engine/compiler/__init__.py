"""Machine code that is written with LLVM and called from jitted programs."""
