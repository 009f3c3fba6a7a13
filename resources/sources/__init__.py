"""Where manifests come from: a cluster, or files."""
