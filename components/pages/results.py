"""The pages that show results: each has a headline on the overview and a section in the report."""

from typing import Any

from components.pages import association, cohorts, coverage, heritability, karyogram, meta, pca, prs, qq
from components.spec.page import Page

RESULT_PAGES: tuple[Page[Any], ...] = (
    pca.PAGE,
    karyogram.PAGE,
    qq.PAGE,
    association.PAGE,
    cohorts.PAGE,
    meta.PAGE,
    prs.PAGE,
    coverage.PAGE,
    heritability.PAGE,
)
