"""/pca: people on their principal components, and population structure from raw genotypes."""

from components.pages.pca import ancestry, axes, compute, differences, distances, people
from components.pages.pca.view import view
from components.spec.page import Page

PAGE = Page(
    "/pca",
    "PCA",
    "pca",
    view,
    [people.TAB, compute.TAB, axes.TAB, ancestry.TAB, differences.TAB, distances.TAB],
    people.headline,
)
