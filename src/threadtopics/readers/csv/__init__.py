"""CSV and its kin: finding the layout, parsing, and mending broken rows."""
