"""Put a query in plain words."""


def read_aloud(sql: str) -> str | None:
    """None where the query cannot be said faithfully."""
    return None
