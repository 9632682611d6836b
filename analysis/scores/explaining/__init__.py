"""Why accuracy is lost, and what more data would gain."""
