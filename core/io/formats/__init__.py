"""Other programs' files: `importing.read_network`, `exporting.export`, and the `catalog` of formats."""
