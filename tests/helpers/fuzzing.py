"""Mutation fuzzing. For any input, a parser must return or raise `CogloomError` in bounded time."""

import io
import os
import random
import re
import time
from zipfile import ZipFile

from cogloom.engine.errors import CogloomError

_MIN_CPU_SECONDS = float(os.environ.get("COGLOOM_FUZZ_SECONDS", 0))
_MIN_ITERATIONS, _TIMEOUT_SECONDS = 150, 2
_TOKEN_PATTERN = re.compile(rb'"[^"\n]{0,40}"|[\w.+-]{1,40}')
_EDGE_CASES = [
    *[b"", b"0", b"-1", b"1e999", b"NaN", b"9" * 30, b"null", b"true", b"[]", b"{}", b'""', b".."],
    *[b'"\\udcff"', b'"\\u0000"', b"\x00", b"\xff\xff\xff\x7f", b"\xff", b"\n", b"\t", b'"', b"<"],
]


def mutate_bytes(content, rng):
    for _ in range(rng.choice([1, 1, 2, 4])):
        start = rng.randrange(len(content) + 1)
        end = start + rng.choice([0, 1, 1, 4, 40, len(content)])
        target = _TOKEN_PATTERN.search(content, rng.randrange(len(content) + 1))
        source = _TOKEN_PATTERN.search(content, rng.randrange(len(content) + 1))
        if target and rng.random() < 0.7:
            start, end = target.span()
        replacements = [rng.choice(_EDGE_CASES), rng.randbytes(1), content[start:end] * 3]
        replacements += [source[0] if source else b""] * 3
        content = content[:start] + rng.choice(replacements) + content[end:]
    return content


def mutate_zip(content, rng, **mutators_by_suffix):
    """Usually mutate one entry, since most mutations of the archive only fail its checksum."""
    if rng.random() < 0.3:
        return mutate_bytes(content, rng)
    with ZipFile(io.BytesIO(content)) as original, ZipFile(buffer := io.BytesIO(), "w") as mutated:
        target_name = rng.choice(original.namelist())
        for name in original.namelist():
            mutate = mutators_by_suffix.get(name.rpartition(".")[2], mutate_bytes)
            entry = original.read(name)
            mutated.writestr(name, mutate(entry, rng) if name == target_name else entry)
    return buffer.getvalue()


def fuzz_parser(parse, samples, mutate=mutate_bytes):
    """Run seeded mutations for at least COGLOOM_FUZZ_SECONDS, and return the iteration count."""
    for sample in samples:
        parse(sample)
    iteration, deadline = 0, time.process_time() + _MIN_CPU_SECONDS
    while iteration < _MIN_ITERATIONS or time.process_time() < deadline:
        rng = random.Random(iteration := iteration + 1)
        content, start_time = mutate(rng.choice(samples), rng), time.process_time()
        try:
            parse(content)
        except CogloomError:
            pass
        except Exception as error:
            error.add_note(f"iteration {iteration}: {content!r:.3000}")
            raise
        assert time.process_time() - start_time < _TIMEOUT_SECONDS, f"iteration {iteration} hangs"
    return iteration
