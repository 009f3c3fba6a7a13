"""Works on what is stored already: retention, rereading, redacting and forgetting."""
