"""Population structure."""
