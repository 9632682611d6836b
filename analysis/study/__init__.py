"""Finding a study's files and joining them."""
