"""Prints what programs may rely on, one fact a line: python -m tests.releases.interfaces"""

import inspect
import os
import pkgutil
from importlib import import_module

import django


def facts():
    from dashboard.api.root import api
    from dashboard.audit import bundle

    found = {
        f"setting {name}" for name in dir(import_module("dashboard.settings")) if name.isupper()
    }
    for root in ("dashboard", "resources"):
        for each in pkgutil.walk_packages(import_module(root).__path__, f"{root}."):
            package = import_module(each.name) if each.ispkg else None
            for name in vars(package).get("__all__", ()) if package else ():
                found |= set(_python(f"{each.name}.{name}", getattr(package, name)))
    for model in (bundle.Statement, bundle.Row, bundle.Group, bundle.Object):
        schema = model.model_json_schema(mode="serialization")
        found |= set(_json(f"bundle {model.__name__.lower()}", schema, schema.get("$defs")))
    document = api.get_openapi_schema()
    for path, methods in document["paths"].items():
        for method, route in methods.items():
            name = f"{method.upper()} {path}"
            found |= {f"{name} ?{each['name']}" for each in route.get("parameters", ())}
            for answer in route["responses"].values():
                schema = answer.get("content", {}).get("application/json", {}).get("schema", {})
                found |= set(_json(f"{name} ", schema, document["components"]["schemas"]))
    return found


def _python(name, value):
    yield name
    if inspect.isclass(value):
        for key, member in vars(value).items():
            if not key.startswith("_") and (inspect.isfunction(member) or type(member) is property):
                yield from _python(f"{name}.{key}", member)
    if inspect.isfunction(value) or hasattr(value, "__dataclass_fields__"):
        parameters = list(inspect.signature(value).parameters.values())
        for place, each in enumerate(parameters):
            yield f"{name} takes {each.name} as argument {place}"
        needed = [each.name for each in parameters if each.default is each.empty]
        yield f"{name} needs ({', '.join(needed)})"


def _json(path, schema, definitions):
    schema = definitions[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema
    for choice in schema.get("anyOf", ()):
        yield from _json(path, choice, definitions)
    if "items" in schema:
        yield from _json(f"{path}[]", schema["items"], definitions)
    for key, child in schema.get("properties", {}).items():
        yield from _json(f"{path}.{key}", child, definitions)
    if schema.get("type") not in (None, "object", "array"):
        yield f"{path}: {schema['type']}"


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    print(*sorted(facts()), sep="\n")
