"""Array types, compilation options and random numbers shared by all numba kernels."""
