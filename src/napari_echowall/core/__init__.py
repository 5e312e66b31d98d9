"""The algorithms: arrays in, arrays out, with no GUI and no file access."""
