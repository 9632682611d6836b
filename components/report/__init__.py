"""One offline HTML file with a study's figures."""
