import tracemalloc

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from analysis.arrays import CHUNK, Growing, slices, sorted_where


@given(st.integers(0, 50), st.integers(1, 60))
def test_slices_cover_a_range_once(count, size):
    parts = slices(count, size)
    assert [row for part in parts for row in range(part.start, part.stop)] == list(range(count))
    assert all(0 < part.stop - part.start <= size for part in parts)


def test_a_growing_array_is_never_held_twice():
    block, growing = np.arange(CHUNK), Growing(np.int32)
    tracemalloc.start()
    for _ in range(100):
        growing.add(block)
    growing.add([])
    whole, peak = growing.array(), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.2 * whole.nbytes
    np.testing.assert_array_equal(whole, np.tile(block, 100).astype(np.int32), strict=True)


def test_kept_values_are_sorted_across_chunks():
    rng = np.random.default_rng(0)
    values, kept = rng.random(2 * CHUNK + 7, np.float32), rng.random(2 * CHUNK + 7) < 0.3
    np.testing.assert_array_equal(sorted_where(values, kept), np.sort(values[kept]), strict=True)
