"""Heritability from summary statistics: LD scores, models, their fits, and the scores they improve."""
