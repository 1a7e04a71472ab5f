"""The effect of a treatment on an outcome, estimated from the rows."""
