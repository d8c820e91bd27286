"""Loading the code that a user names, making a component of it, and blaming it for its failures."""

import copy
import inspect
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name
from threading import RLock
from types import ModuleType
from typing import Any, TypeVar, cast

from pydantic import create_model

from ratinglab.components import Component, Spec
from ratinglab.errors import RatinglabError, unknown
from ratinglab.threads import stop_if_interrupted
from ratinglab.user_digest import ObjectDigest, is_installed, source_digest

Kind = TypeVar("Kind", bound=Component)

_PACKAGE = Path(__file__).parent
_NOT_RECORDED = "in memory"  # what earlier releases stored as the digest of an object
_ONE_AT_A_TIME = RLock()  # cells run on threads, for which a user's code need not be written


def find(given: Any, table: dict[str, str], adopt: Callable[[Any], Kind], kind: str, folder: Path = Path()) -> Kind:
    """A built-in by its name in `table`, or a user's: `file.py:name`, `package.module:name`, or the object itself."""
    if isinstance(given, Component) and (given.users_source is not None or _is_built_in(given)):
        if given.kind != kind:
            raise RatinglabError(f"{given.name!r} is a {given.kind}, not a {kind}.")
        return given  # type: ignore[return-value]
    if not isinstance(given, str):
        return _as_users(adopt, given, name_of(given), "", ObjectDigest(given).text, folder)
    if ":" not in given:
        if given not in table:
            error = unknown(kind, given, table)
            raise RatinglabError(f"{error} Name one of your own as file.py:name.")
        return resolve_name(table[given])()
    where, _, name = given.rpartition(":")
    module = _load(where, folder, kind)
    if not hasattr(module, name):
        raise RatinglabError(f"{where} has no {name!r}, which was named as a {kind}.")
    digest = source_digest(module, name)
    return _as_users(adopt, getattr(module, name), name, given, digest, folder)


def rebuilt(spec: Spec, adopt: Callable[[Any], Kind], kind: str) -> Kind:
    """For a job, whose settings come from the config that the user named. Never for a stored result."""
    if not spec.users_digest:
        return resolve_name(spec.source)().with_settings(spec.fixed)
    component = find(spec.source, {}, adopt, kind)
    if component.users_digest != spec.users_digest:
        raise RatinglabError(f"{spec.source} was edited during the run. Run the same command again.")
    return _as_in(spec, component)


def _as_in(spec: Spec, component: Kind) -> Kind:
    own = component.fixed
    changed = {key: value for key, value in spec.fixed.items() if key not in own or own[key] != value}
    return renamed(component.with_settings(changed), spec.name)


def has_changed(component: Component, tested: str) -> bool:
    """Whether a user's component is other than the one whose `users_digest` was `tested`, in a file or as an object."""
    if not component.users_object or tested in (component.users_digest, _NOT_RECORDED):
        return False
    [given] = component.users_object
    module = sys.modules.get(getattr(given, "__module__", ""))
    if module and not component.users_source and Path(getattr(module, "__file__", None) or "").is_file():
        names = (name for name, value in list(vars(module).items()) if value is given)
        return tested not in (source_digest(module, name) for name in names)
    return tested != ObjectDigest(given).text


def _is_built_in(component: Component) -> bool:
    return type(component).__module__.startswith("ratinglab.")


def _load(where: str, folder: Path, kind: str) -> ModuleType:
    path = (folder / Path(where).expanduser()).resolve()
    if where.endswith(".py") and not path.is_file():
        raise RatinglabError(f"There is no file {where}, which was named for a {kind}.")
    with blamed(f"Loading {where}"):
        if not where.endswith(".py"):
            _make_importable(folder.resolve())
            return import_module(where)
        root = next(parent for parent in path.parents if not (parent / "__init__.py").exists())
        if root == path.parent:
            return _run_file(path, path.read_bytes())
        _make_importable(root)  # a file in a package may import from that package
        return import_module(".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__"))


@lru_cache(maxsize=32)
def _run_file(path: Path, source: bytes) -> ModuleType:
    """From the source itself, since cached bytecode misses an edit made within the same second."""
    _make_importable(path.parent)
    module = ModuleType(f"ratinglab_user_{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    exec(compile(source, path, "exec"), vars(module))
    return module


def _make_importable(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


def own_file(source: str) -> Path | None:
    """The file of a component that has been loaded, unless it is a built-in or in an installed package."""
    where = source.rpartition(":")[0]
    if where.endswith(".py"):
        return Path(where)
    file = getattr(sys.modules.get(where), "__file__", None)
    return Path(file) if file and not is_installed(Path(file)) else None


def name_of(given: Any) -> str:
    named = given.func if isinstance(given, partial) else given
    name = getattr(named, "__name__", type(named).__name__)
    return re.sub(r"[^\w-]", "", name) or "unnamed"


def _as_users(adopt: Callable[[Any], Kind], given: Any, name: str, source: str, digest: str, folder: Path) -> Kind:
    component = adopt(given)
    own_name = vars(type(component)).get("name", name)
    where, _, attribute = source.rpartition(":")
    file = folder.resolve() / Path(where).expanduser() if where.endswith(".py") else None

    def reduce(self: Kind, protocol: int) -> tuple[Any, ...]:
        """Its class is made at run time, so pickle is told how to make it again."""
        return _unpickled, (adopt, self.kind, f"{file or where}:{attribute}" if source else given, self.spec())

    marks = {"users_source": source, "users_digest": digest, "users_object": (given,)}
    return subclassed(component, name=own_name, __reduce_ex__=reduce, **marks)


def _unpickled(adopt: Callable[[Any], Kind], kind: str, given: Any, spec: Spec) -> Kind:
    return _as_in(spec, find(given, {}, adopt, kind))


def renamed(component: Kind, name: str) -> Kind:
    return component if name == component.name else subclassed(component, name=name)


def subclassed(component: Kind, **attributes: Any) -> Kind:
    made = type(type(component).__name__, (type(component),), {"__module__": __name__, **attributes})
    return made(**{key: getattr(component, key) for key in component.model_fields_set})


def adopted(given: Any, base: type[Kind], method: str) -> Kind:
    """A subclass of `base` or its instance, or any function or object that does the work of `method`.

    A function's keyword parameters that have plain defaults become its settings.
    """
    if isinstance(given, type):
        with blamed(f"The {base.kind} {name_of(given)!r}"):
            given = cast(Any, given)()
    if isinstance(given, Component) and given.kind == base.kind:  # so any built-in is an example to copy
        return cast(Kind, given)
    function = getattr(given, method, given)
    if isinstance(given, Component) or not callable(function):
        raise RatinglabError(
            f"A {base.kind} is a name, a function, or an object with a method `{method}`, not {given!r:.80}."
        )

    def call(self: Kind, *arguments: Any) -> Any:
        fresh = copy.deepcopy(function) if base.kind == "model" else function  # no fit may start from an earlier one
        return fresh(*arguments, **{key: getattr(self, key) for key in fields})

    fields: dict[str, Any] = {
        name: (type(one.default) if isinstance(one.default, bool | str) else int | float, one.default)
        for name, one in inspect.signature(function).parameters.items()
        if isinstance(one.default, bool | int | float | str) and not hasattr(base, name) and name[0] != "_"
    }
    meaning = (getattr(given, "__doc__", None) or "").strip().partition("\n")[0].rstrip(".")
    attributes = {"__module__": __name__, method: call, "meaning": "" if isinstance(given, partial) else meaning}
    wrapper: Any = type(name_of(given), (base,), attributes)
    return create_model(name_of(given), __base__=wrapper, **fields)()


@contextmanager
def blamed(what: str) -> Iterator[None]:
    """Runs a user's code. Its exception becomes a message that names it, and the line."""
    try:
        with _ONE_AT_A_TIME:
            stop_if_interrupted()
            yield
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = next((frame for frame in frames if not Path(frame.filename).is_relative_to(_PACKAGE)), None)
        where = f" at {Path(own.filename).name}, line {own.lineno}" if own else ""
        raise RatinglabError(f"{what} failed{where}. {type(error).__name__}: {error}") from error
