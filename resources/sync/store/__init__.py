"""Writes objects, Events and kinds to the database, from a cluster or from a dump."""
