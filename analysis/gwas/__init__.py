"""Association tests on genotypes: one regression engine, and the ways of guarding against stratification."""
