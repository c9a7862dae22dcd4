"""What code does for a small model in a chat: tell a follow-up from a new topic, and build on the last query."""
