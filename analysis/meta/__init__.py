"""Meta-analysis of summary statistics, within and across ancestries."""
