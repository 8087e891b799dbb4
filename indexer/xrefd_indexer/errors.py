"""The one exception that users see."""


class XrefdError(Exception):
    """Its text is one clear line for users."""
