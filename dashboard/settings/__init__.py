"""Django's settings module. The settings are in values.py, which is read when one is asked for.

Reading it makes the data folder. Commands such as `check` use the other modules and need none.
"""

from importlib import import_module
from typing import Any


def __dir__() -> list[str]:
    return [name for name in dir(import_module(f"{__name__}.values")) if name.isupper()]


def __getattr__(name: str) -> Any:
    if name == "__all__":
        return __dir__()
    if name.isupper():
        return getattr(import_module(f"{__name__}.values"), name)
    raise AttributeError(name)
