class BadQuery(ValueError):
    """The request cannot be answered as asked. The message gives the cause and the remedy."""


class NotFound(LookupError):
    """It does not exist, or lies outside the viewer's scope: the two look the same."""
