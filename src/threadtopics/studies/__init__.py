"""Sheets on which people judge topics, and the scoring of their answers."""
