"""Probes for whatever runs Kindsight. They need no sign-in and tell nothing of any cluster."""

from django.contrib.auth.decorators import login_not_required
from django.db import Error, connection
from django.db.migrations.executor import MigrationExecutor
from django.http import HttpRequest, JsonResponse


@login_not_required
def healthz(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"detail": "ok"})


@login_not_required
def readyz(request: HttpRequest) -> JsonResponse:
    try:
        executor = MigrationExecutor(connection)
        pending = executor.migration_plan(executor.loader.graph.leaf_nodes())
    except Error:
        return JsonResponse({"detail": "The database does not answer."}, status=503)
    if pending:
        return JsonResponse({"detail": "The database needs `kindsight migrate`."}, status=503)
    return JsonResponse({"detail": "ok"})
