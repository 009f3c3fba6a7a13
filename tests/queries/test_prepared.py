from django.utils import timezone

from resources.models import Cluster
from resources.models.prepared import prepared


def test_query_is_built_once_for_its_arguments_and_reads_anew_each_time(mirror):
    built = []

    @prepared
    def clusters(*slugs):
        built.append(slugs)
        named = Cluster.objects.filter(slug__in=slugs)
        return named.values_list("namespaces", "imported", "confirmed_at")

    assert clusters("east") == clusters() == []
    now = timezone.now()
    mirror.cluster("east", namespaces=["a"], imported=True, confirmed_at=now)

    (east,) = clusters("east")
    assert (east.namespaces, east.confirmed_at) == (["a"], now)
    assert east.imported is True
    assert clusters("west") == []
    assert built == [("east",), (), ("west",)]
