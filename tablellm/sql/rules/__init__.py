"""The repairs, by theme. Each rule is a function that changes a `Draft` in place; `repair.RULES` gives their order."""
