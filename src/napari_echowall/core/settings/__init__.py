"""Settings, each declared once. Standard library only, so `--help` stays quick."""
