"""Unoptimised reference implementations, against which the kernels are tested."""
