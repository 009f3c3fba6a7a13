"""Keeps the mirror equal to its sources."""
