"""What /heritability says of results with too little signal."""

import pytest

from analysis.study.study import DEMO, open_study
from components.pages.heritability import PAGE
from components.spec.page import Visit


@pytest.mark.parametrize(
    ("tab", "card", "words"),
    [("models", "alpha", "cannot tell α"), ("annotations", "enrichment", "cannot be told from zero")],
)
def test_a_weak_study_gets_no_headline_estimate(tab, card, words):
    query = {"tab": [tab], "results": ["Rowan, AFR, freeze 1"], "model": ["estimated"]}
    assert words in PAGE.exhibit(PAGE.cards[card], Visit(open_study(DEMO)), query).sentence
