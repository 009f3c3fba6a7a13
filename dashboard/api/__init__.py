"""The pages' queries as JSON, under /api/v1."""
