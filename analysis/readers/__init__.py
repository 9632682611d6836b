"""Files in, validated tables out, with an account of every row."""
