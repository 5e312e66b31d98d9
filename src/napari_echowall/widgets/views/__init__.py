"""Layers drawn from the model, and the edits that come back from them."""
