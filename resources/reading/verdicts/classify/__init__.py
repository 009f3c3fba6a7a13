"""Step two: gives each condition and field of a status its signal."""
