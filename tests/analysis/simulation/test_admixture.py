import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.genome import chromosomes
from analysis.simulation.admixture import draw_gamete, draw_mosaic, inherit
from analysis.simulation.design import Design
from analysis.simulation.genetic_map import draw_map, lay_out_blocks

MAP = draw_map(lay_out_blocks(Design(), 1), np.random.default_rng(0))
MORGANS = MAP.cm[-1] / 100


@pytest.mark.parametrize("chrom", range(1, 23))
def test_maps_have_real_lengths_and_segments_avoid_the_centromere(chrom):
    facts, blocks = chromosomes("GRCh37")[chrom], lay_out_blocks(Design(), chrom)
    genetic_map = draw_map(blocks, np.random.default_rng(chrom))
    assert genetic_map.positions[-1] == facts.length
    assert genetic_map.cm[-1] == pytest.approx(facts.length_cm)
    assert (np.diff(genetic_map.positions) > 0).all() and (np.diff(genetic_map.cm) > 0).all()
    assert facts.centromere_end < blocks[0].start < blocks[-1].end < facts.length


def test_tract_lengths_follow_the_pulse_model():
    generations, share, copies = 9, 0.2, 4_000
    rng = np.random.default_rng(1)
    mosaics = [draw_mosaic(MAP, np.array([1 - share, share]), generations, rng) for _ in range(copies)]
    lengths = np.concatenate([np.diff(MAP.to_cm(m.ends), prepend=0)[m.sources == 1] for m in mosaics]) / 100
    rate = generations * (1 - share)
    assert lengths.sum() / copies / MORGANS == pytest.approx(share, abs=0.005)
    for shortest in (0, 0.05, 0.2, 0.4):
        # Tracts longer than this, allowing for the chromosome's ends.
        expected = copies * share * np.exp(-rate * shortest) * (1 + rate * (MORGANS - shortest))
        assert abs((lengths > shortest).sum() - expected) < 4 * np.sqrt(expected)


def test_gametes_cross_over_once_per_morgan():
    rng = np.random.default_rng(2)
    crossovers = [len(draw_gamete(MAP, rng).ends) - 1 for _ in range(4_000)]
    assert np.mean(crossovers) == pytest.approx(MORGANS, rel=0.04)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.integers(0, 2**32), st.integers(0, 40))
def test_an_inherited_chromosome_is_its_parents_at_every_position(seed, generations):
    rng = np.random.default_rng(seed)
    first, second = (draw_mosaic(MAP, np.array([0.2, 0.5, 0.3]), generations, rng) for _ in range(2))
    gamete = draw_gamete(MAP, rng)
    child = inherit(gamete, first, second)
    edges = np.concatenate([gamete.ends[:-1], first.ends[:-1], second.ends[:-1]])
    at = np.concatenate([edges, edges + 1, rng.integers(1, MAP.positions[-1], 200)])
    assert (child.at(at) == np.where(gamete.at(at) == 0, first.at(at), second.at(at))).all()
    assert child.ends[-1] == MAP.positions[-1]
    assert (np.diff(child.ends) > 0).all() and (np.diff(child.sources) != 0).all()
