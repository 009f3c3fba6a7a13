"""Audit links: frozen copies of a view, which open with no account."""
