"""Polygenic scores."""
