"""One step of the job each, for the guided dock and the single docks alike."""
