"""The error that blames the input, as opposed to the program."""


class InputError(ValueError):
    """A file, message or setting that cannot be used. The text names the cause, for a person to read."""
