"""The errors that this package raises on purpose. Each message is one line for the user."""


class ArticulationError(Exception):
    """Base class of the errors that a user can mend."""


class InputError(ArticulationError):
    """A file, image or setting is missing, damaged or does not fit the others."""


class ModelError(ArticulationError):
    """A model cannot be found, downloaded or loaded."""
