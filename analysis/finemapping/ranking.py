"""From Bayes factors to posterior probabilities, and the order in which variants enter a credible set."""

from dataclasses import dataclass

import numpy as np

from analysis.arrays import Floats, Ints


@dataclass(frozen=True)
class Groups:
    """Variants that the data cannot tell apart, numbered from the most probable group down."""

    label: Ints  # per variant
    variant: Ints  # each group's most probable member
    size: Ints

    def total(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self.label, values), float)


def ranked_groups(labels: Ints, log_abf: Floats) -> Groups:
    ranked = np.argsort(-log_abf, kind="stable")
    best = ranked[np.sort(np.unique(labels[ranked], return_index=True)[1])]
    number = np.empty(labels.max() + 1, int)
    number[labels[best]] = np.arange(len(best))
    return Groups(number[labels], best, np.bincount(number[labels]))


def posterior_from(log_abf: Floats) -> Floats:
    """Under one causal variant, each as likely as any other beforehand. Variants are the last axis."""
    ratios = np.exp(np.maximum(log_abf - log_abf.max(axis=-1, keepdims=True), -700))
    return np.asarray(ratios / ratios.sum(axis=-1, keepdims=True))


def entry_order(log_abf: Floats, posterior: Floats, groups: Groups | None) -> tuple[Ints, Floats]:
    """The order of entry, and the mass ahead of each variant. A group enters with its best member."""
    rank = log_abf if groups is None else log_abf[groups.variant][groups.label]
    order = np.lexsort((-log_abf, -rank))
    ahead = np.append(0, np.cumsum(posterior[order])[:-1])
    if groups is not None:
        ahead = ahead[np.searchsorted(-rank[order], -rank[order])]
    return order, ahead[np.argsort(order)]


def set_sizes(log_abf: Floats, threshold: float, split_ties: bool) -> Ints:
    """The size of each row's credible set."""
    rising = np.sort(log_abf, axis=1)
    mass = np.exp(np.maximum(rising - rising[:, -1:], -60)).cumsum(axis=1)
    left_out = np.count_nonzero(mass < (1 - threshold) * mass[:, -1:], axis=1)
    if not split_ties:
        left_out = np.count_nonzero(rising < rising[np.arange(len(rising)), left_out][:, None], axis=1)
    return np.asarray(log_abf.shape[1] - left_out)
