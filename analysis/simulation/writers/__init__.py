"""A simulated study as files, in the formats that real tools write."""
