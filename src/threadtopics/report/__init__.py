"""The HTML page, its templates, and the figures."""
