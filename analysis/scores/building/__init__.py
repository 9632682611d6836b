"""From weights or summary statistics, and genotypes, to scores."""
