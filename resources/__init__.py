"""The mirror of custom resources. It knows nothing of HTTP or users."""
