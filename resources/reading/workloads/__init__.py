"""Built-in objects as evidence: what lies beneath a custom resource, and whose operator it is."""
