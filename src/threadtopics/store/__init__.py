"""The run folder: its files, format version and manifest."""
