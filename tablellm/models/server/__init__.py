"""The `openai:` back end: one client for every OpenAI-compatible server."""
