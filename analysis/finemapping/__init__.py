"""Credible sets and their coverage."""
