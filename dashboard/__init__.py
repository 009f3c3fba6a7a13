"""The Django project: all that a person or a script touches."""
