"""Pure functions of a manifest: no Django, network or clock."""
