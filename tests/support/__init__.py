"""Real servers and small builders for tests and benchmarks. See docs/development.md."""

ADMIN_TOKEN = "admin-token-for-tests-0123456789abcdefghij"
