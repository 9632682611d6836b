"""Credible sets and their coverage."""

MAX_VARIANTS = 10_000
