"""Ancestry along the genome."""
