"""Pipelines from a question to an answer, and the stages that they share."""
