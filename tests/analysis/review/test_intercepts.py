import numpy as np

from analysis.heritability.reading import MISSES_INFLATION
from tests.consortium import Consortium, with_p


def test_an_intercept_cannot_excuse_inflation_in_variants_that_it_leaves_out(tmp_path):
    """An INFO of 0.85 is too low for the regression, and too high to be blamed as poor imputation."""
    consortium = Consortium(tmp_path, variants=8_000).clean(3, ["EUR"])
    table = consortium.draw("EUR")
    is_odd = table.index % 2 == 0
    spoiled = table.assign(INFO=np.where(is_odd, 0.85, 1), BETA=table["BETA"] * np.where(is_odd, 2, 1))
    consortium.add("odd", table=with_p(spoiled))
    scores = consortium.variants[["CHR", "SNP", "BP"]].assign(L2=consortium.rng.uniform(1, 30, len(table)))
    scores.to_csv(tmp_path / "EUR.l2.ldscore.gz", sep="\t", index=False)
    (tmp_path / "EUR.l2.M_5_50").write_text("8000\n")
    review = consortium.review('[[file]]\npath = "EUR.l2.ldscore.gz"\ngroup = "EUR"')
    assert review.named("odd, EUR").intercept.value < 1.1
    assert [(flag.name, MISSES_INFLATION in flag.sentence) for flag in review.flags] == [("odd, EUR", True)]
