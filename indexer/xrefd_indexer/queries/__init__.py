"""The questions that users ask, for every language. They know nothing of LSP or terminals.

Each is a function of one `Index`, and answers in files and offsets. `positions` makes lines and columns of those.
"""


class QueryError(Exception):
    """A question that cannot be answered as it was put. Its text is one line for the user."""
