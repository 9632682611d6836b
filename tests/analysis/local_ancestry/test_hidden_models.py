"""The compiled recursions against dense matrices and enumeration."""

from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.local_ancestry import copying
from analysis.local_ancestry.pairs import best_paths, pair_posteriors, sweep
from analysis.local_ancestry.windows import Haplotypes, Panel, Windows

SEEDS, ANCESTRIES = st.integers(0, 10_000), st.integers(2, 4)


@given(SEEDS, ANCESTRIES)
def test_pair_posteriors_match_a_dense_forward_backward(seed, k):
    rng, steps = np.random.default_rng(seed), 20
    evidence = rng.uniform(0.05, 1, (steps, 2, k, 1)).astype(np.float32)
    shares = rng.dirichlet([5] * k).astype(np.float32)
    redraw, swap = rng.uniform(0, 0.4, (2, steps)).astype(np.float32)
    redraw[0] = 1
    transpose = np.eye(k * k)[np.arange(k * k).reshape(k, k).T.ravel()]
    singles = [(1 - r) * np.eye(k) + r * shares for r in redraw]
    moves = [
        ((1 - s) * np.eye(k * k) + s * transpose) @ np.kron(m, m) for s, m in zip(swap, singles, strict=True)
    ]
    emitted = [np.outer(*window[..., 0]).ravel() for window in evidence]
    forward, backward = [np.outer(shares, shares).ravel() * emitted[0]], [np.ones(k * k)]
    for t in range(1, steps):
        forward.append(forward[-1] @ moves[t] * emitted[t])
        backward.insert(0, moves[-t] @ (emitted[-t] * backward[0]))
    found = pair_posteriors(evidence, shares[:, None].copy(), redraw, swap).reshape(steps, -1)
    assert found == pytest.approx(np.multiply(forward, backward) / forward[-1].sum(), abs=1e-5)
    log_likelihood = sweep(evidence, shares[:, None].copy(), redraw, swap, np.empty((1, k, k, 1), np.float32))
    assert log_likelihood == pytest.approx(np.log(forward[-1].sum()), abs=1e-4)


@given(SEEDS, st.integers(2, 3))
def test_the_best_path_is_the_best_of_all_paths(seed, k):
    scores = np.random.default_rng(seed).random((4, k, k), np.float32)

    def changes(before, after):
        return 0.3 * sum(int(a != b) for a, b in zip(before, after, strict=True))

    def total(path):
        steps = pairwise(path)
        costs = sum(min(changes(a, b), 0.1 + changes(a[::-1], b)) for a, b in steps)
        return sum(scores[t][tuple(pair)] for t, pair in enumerate(path)) - costs

    path, swaps = best_paths(scores, 0.3, 0.1, np.array([0, 4]))
    paid = sum(0.1 * swaps[t] + changes(path[t - 1][:: -1 if swaps[t] else 1], path[t]) for t in range(1, 4))
    best = max(map(total, product(list(product(range(k), repeat=2)), repeat=4)))
    assert scores[np.arange(4), *path.T].sum() - paid == pytest.approx(best, abs=1e-5)


@given(SEEDS)
def test_copying_matches_a_plain_recursion_with_missing_alleles_and_oneself_barred(seed):
    rng, blocks = np.random.default_rng(seed), 12
    cm, place = np.sort(rng.uniform(0, 2, blocks)), np.arange(blocks)
    windows = Windows(1, place, place, cm, cm, cm, place, cm)
    panels = [
        Panel(rng.integers(8, size=(blocks, 6), dtype=np.uint8), np.repeat(p, 2))
        for p in ([0, 1, 2], [3, 4, 5])
    ]
    alleles, known = (
        rng.integers(8, size=(blocks, 1), dtype=np.uint8),
        rng.choice(np.uint8([255, 253]), (blocks, 1)),
    )
    expected = 0
    for order in (place, place[::-1]):
        likelihood = np.empty((blocks, 2))
        for k, panel in enumerate(panels):
            donors, state, previous = panel.alleles[:, panel.person != 4], 0, np.inf
            for b in order:
                jump = 1 - np.exp(-copying.JUMPS_PER_CM * abs(cm[b] - previous) - copying.JUMPS_PER_BLOCK)
                wrong = np.bitwise_count((donors[b] ^ alleles[b]) & known[b])
                state = ((1 - jump) * state + jump / donors.shape[1]) * copying.MISMATCH**wrong
                likelihood[b, k], state, previous = state.sum(), state / state.sum(), cm[b]
        shares = likelihood / likelihood.sum(axis=1, keepdims=True)
        expected += np.log((1 - copying.OUTLIER_SHARE) * shares + copying.OUTLIER_SHARE / 2) / 2
    found = copying.log_evidence(windows, Haplotypes(alleles, known), np.array([4]), panels)
    assert found[..., 0] == pytest.approx(expected, abs=1e-4)
