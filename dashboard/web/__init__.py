"""The web server, which no idle, slow or greedy client may keep from the others."""
