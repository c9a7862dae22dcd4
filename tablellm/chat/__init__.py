"""A conversation about tables: follow-ups, and what is kept of them."""
