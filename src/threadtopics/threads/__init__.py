"""Link, repair and order the reply forest, and account for every row."""
