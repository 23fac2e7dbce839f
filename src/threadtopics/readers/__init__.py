"""From files and data frames to batches of the message table."""
