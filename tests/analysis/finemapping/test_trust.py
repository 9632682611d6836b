import numpy as np

from analysis.finemapping.fit import check_fit
from analysis.finemapping.locus import fine_map
from analysis.finemapping.prior import choose_prior
from analysis.finemapping.trust import verdict

NAMES = [f"rs{row}" for row in range(40)]


def judged(z, ld, **options):
    return verdict(fine_map(z, choose_prior(len(z)), ld, replicates=100), NAMES, **options)


def test_one_causal_variant_seldom_raises_a_false_alarm(ld, draw_z):
    assert np.mean([len(check_fit(z, ld).misfits) > 0 for z in draw_z(13, 8, 0, (1000,))]) < 0.01
    assert judged(draw_z(13, 8, 0), ld).level == "sound"


def test_a_flip_is_named_even_in_the_lead(ld, draw_z):
    z = draw_z(13, 10, seed=1)
    for variant in (17, np.abs(z).argmax()):
        found = judged(np.where(np.arange(40) == variant, -z, z), ld)
        assert (found.level, found.topics) == ("caution", "flipped alleles")
        assert f"at rs{variant}." in found.concerns[0].text


def test_a_second_signal_is_told_from_a_variant_that_ld_does_not_fit(ld, draw_z):
    z = draw_z(13, 12, seed=1)
    second = check_fit(z + 8 * ld[35], ld)
    assert len(second.signals) == 1 and abs(ld[35, second.signals[0]]) > 0.9
    assert not len(second.suspects) and not len(second.flips)
    for variant, value in ((14, 3), (35, 9)):
        found = judged(np.where(np.arange(40) == variant, value, z), ld)
        assert (found.level, found.topics) == ("unreliable", "LD does not fit")
        assert f"at rs{variant}." in found.concerns[0].text


def test_other_concerns(ld, draw_z):
    assert judged(draw_z(13, 2, seed=0), ld).topics == "weak signal"
    assert judged(draw_z(13, 8, seed=0), None).topics == "no LD"
    assert judged(draw_z(13, 8, seed=0), ld, mass_left_out=0.3).level == "unreliable"
    impossible = np.array([[1, 0.9, -0.9], [0.9, 1, 0.9], [-0.9, 0.9, 1]])
    assert "invalid LD" in judged(np.array([5, 4.5, -4.5]), impossible).topics


def test_r2_too_small_and_weak_to_refuse_is_still_pointed_out(ld, draw_z):
    assert "LD may be r²" in judged(draw_z(3, 3, seed=0)[:5], ld[:5, :5] ** 2).topics
