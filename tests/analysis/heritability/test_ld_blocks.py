import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.heritability import bands
from analysis.heritability.bands import correlation_bands, shifted, tagged_in_blocks, window_ends


@given(st.integers(1, 1500), st.integers(0, 300), st.integers(0, 99))
def test_stretches_add_up_to_the_whole_matrix(count, width, seed):
    rng = np.random.default_rng(seed)
    rows, weights = rng.normal(size=(2, count, 3)).astype(np.float32)
    ends = window_ends(np.sort(rng.integers(1, 4, count)), np.arange(count, dtype=float), width)
    scale, wanted = rng.uniform(1, 2, count), rng.random(count) < 0.5

    def bands_from(first, own):
        return correlation_bands(shifted(rows.__getitem__, first), own, "")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bands, "_BLOCK_VARIANTS", 256)
        patch.setattr(bands, "_BLOCK_WINDOWS", 1)
        found = np.vstack(
            [*tagged_in_blocks("", bands_from, ends, weights.__getitem__, scale.__getitem__, wanted)]
        )
    upper = np.triu(np.outer(scale, scale) * (rows @ rows.T) * (np.arange(count) < ends[:, None]), 1)
    np.testing.assert_allclose(found, ((upper + upper.T + np.eye(count)) @ weights)[wanted], atol=2e-3)


@pytest.mark.parametrize(("most", "passes"), [(1 << 30, 1), (1 << 20, 2)])
def test_a_small_panels_bands_are_measured_once_for_any_weights(monkeypatch, most, passes):
    monkeypatch.setattr(bands, "_MOST_REMEMBERED_BYTES", most)
    rows, *weights = np.random.default_rng(0).normal(size=(3, 2_000, 3)).astype(np.float32)
    ends, ones, measured = window_ends(np.ones(2_000), np.arange(2_000.0), 300), np.ones(2_000), []

    def bands_from(first, own):
        measured.append(first)
        yield from correlation_bands(shifted(rows.__getitem__, first), own, "")

    def sums(own, key):
        return np.vstack(
            [*tagged_in_blocks("", bands_from, ends, own.__getitem__, ones.__getitem__, ones > 0, key)]
        )

    found = [sums(own, ("a test's panel", most)) for own in weights]
    assert len(measured) == passes
    np.testing.assert_array_equal(found, [sums(own, None) for own in weights])
