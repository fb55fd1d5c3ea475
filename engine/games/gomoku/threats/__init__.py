"""A search of threats for Gomoku, Renju and caro, in native code on a CPU.

All but `native` is plain Python that numba can compile, so it only indexes its arrays and
allocates nothing. It may miss a win, but what it finds is one.
"""
