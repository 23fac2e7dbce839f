"""The order of the steps behind each command, and the public Run."""
