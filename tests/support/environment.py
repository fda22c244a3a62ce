"""Settings as the variables that a service reads."""


def environment(prefix, settings):
    return {prefix + name.upper(): "none" if value is None else str(value) for name, value in settings.items()}
