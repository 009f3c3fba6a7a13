"""Who is asking, and what they may see: sign-in, tokens and grants."""
