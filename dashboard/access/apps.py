from django.apps import AppConfig
from django.core import checks

from dashboard.access.checks import check_deployment


class AccessConfig(AppConfig):
    name = "dashboard.access"

    def ready(self) -> None:
        checks.register(check_deployment, checks.Tags.security, deploy=True)
