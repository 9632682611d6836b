"""The reference group that each person is most similar to, if any."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtri, softmax

from analysis.arrays import Bools, Floats
from analysis.errors import InputError
from analysis.structure.options import FEWEST_MEMBERS, MIN_PROBABILITY, UNASSIGNED

BETWEEN, UNLIKE, NO_CALLS = "between groups", "unlike every group", "too few calls"
_ATYPICAL_P = 1e-8
_PRIOR_MEMBERS, _LEAST_CALLED = 10, 0.05


@dataclass(frozen=True)
class Similarity:
    """
    Attributes
    ----------
    probabilities
        Shaped (people, groups). They assume that a person is from one of the groups, each as likely.
    distances
        Mahalanobis distances from each group; beyond `limit`, a person is unlike it.
    is_between
        Whether a person is within `limit` of some mixture of the groups' centres.
    """

    groups: tuple[str, ...]
    probabilities: Floats
    distances: Floats
    limit: float
    is_between: Bools
    axes: int
    notes: tuple[str, ...]


def similarity(people: Floats, reference: Floats, labels: pd.Series, call_rates: Floats) -> Similarity:
    """Each group is a normal distribution on the axes, with a covariance of its own.

    A small group's covariance leans on the typical one. Missing calls widen it for that person. This is
    quadratic discriminant analysis, regularised as in Friedman (1989), JASA 84:165.
    """
    sizes = labels.value_counts().sort_index()
    groups, small = list(sizes.index[sizes >= FEWEST_MEMBERS]), list(sizes.index[sizes < FEWEST_MEMBERS])
    if len(groups) < 2:
        raise InputError(
            f"The reference needs two groups of {FEWEST_MEMBERS} or more unrelated people, but has "
            f"{len(groups)}. Check the labels, or use a column with broader groups."
        )
    members, axes = [reference[(labels == group).to_numpy()] for group in groups], reference.shape[1]
    spreads = [np.atleast_2d(np.cov(own.T)) for own in members]
    typical = np.diag(np.maximum(np.median([spread.diagonal() for spread in spreads], axis=0), 1e-12))
    usable = (call_rates >= _LEAST_CALLED) & np.isfinite(people).all(axis=1)
    squares, log_density = np.full((2, len(people), len(groups)), np.nan)
    for index, (own, spread) in enumerate(zip(members, spreads, strict=True)):
        covariance = (len(own) * spread + _PRIOR_MEMBERS * typical) / (len(own) + _PRIOR_MEMBERS)
        covariance *= 1 + (axes + 1) / len(own)
        # In these coordinates the typical covariance is the identity, and the group's is diagonal.
        scale = typical.diagonal() ** -0.5
        variances, rotation = np.linalg.eigh(covariance * scale * scale[:, None])
        widened = variances + (1 / call_rates[usable, None] - 1)
        squares[usable, index] = (
            (((people[usable] - own.mean(axis=0)) * scale) @ rotation) ** 2 / widened
        ).sum(axis=1)
        log_density[usable, index] = -(squares[usable, index] + np.log(widened).sum(axis=1)) / 2
    notes = [f"Groups of under {FEWEST_MEMBERS} people are not assigned to: {', '.join(small[:20])}."] * bool(
        small
    )
    limit = float(np.sqrt(chdtri(axes, _ATYPICAL_P)))
    centres, spread = np.array([own.mean(axis=0) for own in members]), np.sqrt(typical.diagonal())
    mixture = shares_between(people / spread, centres / spread) @ centres
    is_between = np.linalg.norm((people - mixture) / spread, axis=1) <= limit
    return Similarity(
        tuple(groups), softmax(log_density, axis=1), np.sqrt(squares), limit, is_between, axes, tuple(notes)
    )


def shares_between(coordinates: Floats, vertices: Floats, least: float = 0) -> Floats:
    """Barycentric coordinates, with those under `least` raised to it."""
    centre = vertices.mean(axis=0)
    offsets = np.nan_to_num(coordinates[:, : vertices.shape[1]] - centre)
    shares = np.maximum(offsets @ np.linalg.pinv(vertices - centre, 1e-6) + 1 / len(vertices), least)
    inside: Floats = shares / shares.sum(axis=1, keepdims=True)
    return inside


def assign(similar: Similarity, min_probability: float = MIN_PROBABILITY) -> pd.DataFrame:
    """Columns most_similar (a group, or `UNASSIGNED`), reason, nearest, probability and distance."""
    best = np.nan_to_num(similar.probabilities).argmax(axis=1)
    probability, distance = (
        values[np.arange(len(best)), best] for values in (similar.probabilities, similar.distances)
    )
    is_outside = distance > similar.limit
    failures = [
        np.isnan(probability),
        is_outside & ~similar.is_between,
        is_outside | (probability < min_probability),
    ]
    reason = pd.Series(np.select(failures, [NO_CALLS, UNLIKE, BETWEEN], ""))
    nearest = pd.Series(np.array(similar.groups)[best]).mask(failures[0])
    return pd.DataFrame(
        {
            "most_similar": nearest.where(reason == "", UNASSIGNED),
            "reason": reason.mask(reason == ""),
            "nearest": nearest,
            "probability": probability,
            "distance": distance,
        }
    )
