"""Pickles hold plain state under public names, so that modules and private classes can change."""

import sys
from collections.abc import Callable
from functools import cached_property
from importlib import import_module
from inspect import get_annotations
from typing import Any, Self, TypeAlias, TypeVar

State: TypeAlias = dict[str, Any]
"""Python's own values, arrays, instances of public classes, and whatever the user brought."""
Definition = TypeVar("Definition", bound=Callable[..., Any])

EXTRAS = ("dask", "plot", "sklearn")
_KEY = "__firth__"


def public(definition: Definition) -> Definition:
    """Make a class or a function go by its public name, as in ``firth.Corpus``."""
    module, layer = sys.modules[definition.__module__], definition.__module__.split(".")[1]
    vars(module).setdefault("__test__", {})[definition.__name__] = definition  # for doctest
    definition.__module__ = f"firth.{layer}" if layer in EXTRAS else "firth"
    return definition


class Pickled:
    """A class that is pickled as the state from which it can be built again.

    It declares its fields as annotations in its body. Any other attribute is the user's, and is
    pickled as it is.
    """

    def _state(self) -> State:
        raise NotImplementedError

    @classmethod
    def _from_state(cls, state: State) -> Self:
        return cls(**state)

    def __getstate__(self) -> State:
        ours = _own_classes(type(self))
        fields = {name for kind in ours for name in get_annotations(kind)}
        users = {name: value for name, value in uncached(self).items() if name not in fields}
        return {_KEY: self._state(), **users}

    def __setstate__(self, state: State) -> None:
        cls = _own_classes(type(self))[0]  # a user's subclass may take other arguments
        if not (isinstance(state, dict) and _KEY in state):
            built, users = import_module("firth.old_pickles.states").rebuild(self, state)
        else:
            users = dict(state)
            built = cls._from_state(users.pop(_KEY))
        vars(self).update(vars(built), **users)


def uncached(instance: object) -> State:
    """Return the attributes of an object, less those that it works out on first use."""
    return {
        name: value
        for name, value in vars(instance).items()
        if not isinstance(getattr(type(instance), name, None), cached_property)
    }


def _own_classes(kind: type) -> list[type[Pickled]]:
    return [each for each in kind.__mro__ if each.__module__.partition(".")[0] == "firth"]
