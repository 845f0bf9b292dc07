"""Things that a user should know about a result that is nonetheless right."""

import warnings


class Note(UserWarning):
    """A warning category of its own, so that it can be filtered. The command line prints it to stderr."""


def note(message: str) -> None:
    """Tell the user, on behalf of the calling function."""
    warnings.warn(message, Note, stacklevel=3)
