"""Clean text, split it into words and build the corpus."""
