"""Reading and writing tables, network formats and the model file."""
