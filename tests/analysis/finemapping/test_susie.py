import shutil
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.finemapping.susie import susie, susie_signals

SUSIER = """
if (!requireNamespace("susieR", quietly = TRUE)) quit(status = 7)
fit <- susieR::susie_rss(scan("z"), unname(as.matrix(read.table("ld"))), n = 5000)
cat(fit$pip)
"""


@pytest.fixture
def two_signals(ld, draw_z):
    return draw_z(6, 9, seed=0) - 7 * ld[34]


def test_two_planted_signals_are_found(ld, two_signals):
    fit = susie(two_signals, ld)
    first, second = sorted(susie_signals(fit, ld), key=lambda signal: signal.members[0])
    assert fit.converged and {5, 6, 7} <= set(first.members) and 34 in second.members
    assert first.purity == pytest.approx(np.abs(ld[np.ix_(first.members, first.members)]).min())


def test_noise_gives_no_set_and_an_enormous_signal_one(ld, draw_z):
    assert susie_signals(susie(draw_z(0, 0, seed=0), ld), ld) == []
    assert [signal.members.tolist() for signal in susie_signals(susie(draw_z(13, 60, 0), ld), ld)] == [[13]]


@given(seed=st.integers(0, 10_000))
def test_allele_coding_and_variant_order_change_nothing(ld, draw_z, seed):
    generator = np.random.default_rng(seed)
    z, order, signs = (
        draw_z(seed % 40, 7, seed) + 5 * ld[0],
        generator.permutation(40),
        generator.choice([-1, 1], 40),
    )
    recoded = susie((z * signs)[order], (ld * np.outer(signs, signs))[np.ix_(order, order)])
    np.testing.assert_allclose(recoded.inclusion, susie(z, ld).inclusion[order], atol=1e-6)


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
def test_matches_susier(ld, two_signals, tmp_path):
    np.savetxt(tmp_path / "z", two_signals)
    np.savetxt(tmp_path / "ld", ld)
    done = subprocess.run(["Rscript", "-e", SUSIER], cwd=tmp_path, capture_output=True, text=True)
    if done.returncode == 7:
        pytest.skip("needs the R package susieR")
    np.testing.assert_allclose(
        susie(two_signals, ld, 5000).inclusion, np.array(done.stdout.split(), float), atol=1e-5
    )
