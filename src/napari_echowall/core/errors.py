"""The one exception that the package raises on purpose."""


class EchowallError(ValueError):
    """A refusal. Its message names the cause and the way out."""
