"""Follows clusters: one follower for each, its lease, and the two ways to run it."""
