import json
import os
from unittest import mock

import click
import pytest
from click.testing import CliRunner

from dashboard.cli.options import address_options, other_options_ignored, sync_options


@other_options_ignored
@click.command()
@sync_options
@address_options
def show(host, port):
    variables = {name[10:]: text for name, text in os.environ.items() if "KINDSIGHT_" in name}
    click.echo(json.dumps(variables | {"port": port}))


def invoke(*args, **variables):
    with mock.patch.dict(os.environ, {f"KINDSIGHT_{k}": v for k, v in variables.items()}):
        return CliRunner().invoke(show, args)


def settings(*args, **variables):
    return json.loads(invoke(*args, **variables).stdout)


def test_repeated_flags_and_a_spaced_variable_are_the_same_list():
    assert settings("--namespace", "a", "--namespace", "b")["NAMESPACE"] == "a,b"
    assert settings(NAMESPACE="a, b,")["NAMESPACE"] == "a,b"
    assert settings(CONTEXT="my cluster")["CONTEXT"] == "my cluster"


def test_a_flag_outranks_its_variable_and_those_that_contradict_it():
    found = settings("--context", "b", CONTEXT="a", ALL_CONTEXTS="yes", IN_CLUSTER="1")

    assert found["CONTEXT"] == "b"
    assert not {"ALL_CONTEXTS", "IN_CLUSTER"} & found.keys()


@pytest.mark.parametrize(
    "args", [("--in-cluster", "--context", "a"), ("--context", "a", "--in-cluster")]
)
def test_flags_that_contradict_each_other_both_reach_the_code_that_refuses_them(args):
    assert settings(*args).items() >= {"CONTEXT": "a", "IN_CLUSTER": "true"}.items()


def test_the_port_that_kubernetes_sets_for_a_service_is_ignored():
    assert settings(PORT="tcp://192.0.2.1:80")["port"] == 8420
    assert settings(PORT="9000")["port"] == 9000


def test_a_wrong_variable_is_named():
    result = invoke(ALL_CONTEXTS="perhaps")

    assert result.exit_code == 2
    assert "KINDSIGHT_ALL_CONTEXTS" in result.stderr


def test_a_shared_flag_with_no_use_is_accepted_and_has_no_effect():
    assert "CONFIG" not in settings("--config", "absent.yaml")
