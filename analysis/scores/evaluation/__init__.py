"""Further views of a score: by quantile, along a continuum, against other scores."""
