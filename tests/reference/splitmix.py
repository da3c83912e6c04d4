"""Reference implementation of the counter-based random number generator."""


def draw_bits(seed, index):
    """Return the upper 63 bits of SplitMix64."""
    x = (seed + (index + 1) * 0x9E3779B97F4A7C15) % 2**64
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    x = (x ^ x >> 27) * 0x94D049BB133111EB % 2**64
    return (x ^ x >> 31) >> 1


def draw_integer(seed, index, limit):
    return (draw_bits(seed, index) >> 31) * limit >> 32


def iter_shuffled(items, seed):
    pool = list(items)
    for index in range(len(pool)):
        other = index + draw_integer(seed, index, len(pool) - index)
        pool[index], pool[other] = pool[other], pool[index]
        yield pool[index]
