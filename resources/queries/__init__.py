"""What pages ask of the mirror. Every query requires a `Scope`."""
