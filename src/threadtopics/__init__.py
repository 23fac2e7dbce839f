"""Find the topics in conversations, and where the subject changes."""
