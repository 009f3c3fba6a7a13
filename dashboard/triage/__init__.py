"""Who has taken or snoozed which problem. It is stored in Kindsight alone."""
