"""Tables: their columns, ids and cells, and workbooks and data frames."""
