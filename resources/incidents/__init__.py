"""Decides what is a problem, from the evidence that the mirror holds."""
