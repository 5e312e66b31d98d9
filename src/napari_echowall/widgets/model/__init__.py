"""The state that the docks share: loops, tracks, history and running work."""
