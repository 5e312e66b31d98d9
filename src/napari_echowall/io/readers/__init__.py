"""One module for each format. Its `open_stack(path)` is a context giving a `Stack`."""
