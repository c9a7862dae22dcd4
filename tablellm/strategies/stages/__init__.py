"""The stages that strategies are built from. Each takes the `Run` first, and traces what it decides."""
