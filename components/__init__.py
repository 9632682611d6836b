"""Everything that shows results: figures, pages, the report and the commands."""
