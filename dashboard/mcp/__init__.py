"""Tools for assistants. They are a client of the API, so that grants and redaction hold."""
