"""The pages, declared without Dash so that the report can show the same cards."""
