from django.apps import AppConfig


class TriageConfig(AppConfig):
    name = "dashboard.triage"

    def ready(self) -> None:
        from dashboard.triage import receivers  # noqa: F401
