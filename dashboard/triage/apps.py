from django.apps import AppConfig


class TriageConfig(AppConfig):
    name = "dashboard.triage"
