"""The web application around the pages."""
