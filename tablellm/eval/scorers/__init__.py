"""Decide whether one prediction is right. Each scorer returns why it is wrong, or None."""
