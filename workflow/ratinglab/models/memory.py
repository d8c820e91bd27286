"""Refusing a model that cannot fit in memory, before it starts."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, Literal, get_args, get_origin

from ratinglab.errors import RatinglabError, advice
from ratinglab.machine import available_memory, spell_bytes
from ratinglab.models.base import Model, Size


def refuse_too_large(models: Iterable[Model], size: Size, in_study: bool = False) -> None:
    available = available_memory()
    for model in models:
        if (needed := model.memory(size)) > available:
            owner = f"{model.name}." if in_study else ""
            ways = [advice("--set", f"{owner}{key}={value}") for key, value in _smaller(model, size, available // 2)]
            raise RatinglabError(
                f"The model {model.name!r} needs about {spell_bytes(needed)} of memory for this data, and "
                f"{spell_bytes(available)} are available. "
                + (f"It would fit with {' or '.join(ways)}." if ways else "Choose another, or give it more memory.")
            )


def _smaller(model: Model, size: Size, memory: int) -> Iterator[tuple[str, Any]]:
    """Each setting that lets the model fit, with a value: another of its choices, or a number halved often enough."""
    for key, about in type(model).model_fields.items():
        value = getattr(model, key)
        halves = [value >> times for times in range(1, value.bit_length())] if type(value) is int else []
        with suppress(RatinglabError):  # below the setting's range
            for other in get_args(about.annotation) if get_origin(about.annotation) is Literal else halves:
                if model.with_settings({key: other}).memory(size) <= memory:
                    yield key, other
                    break
