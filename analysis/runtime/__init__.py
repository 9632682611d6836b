"""The cache, jobs and progress."""
