"""Compute a figure once per profile, without keeping the profile alive."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

from ..model import Profile

T = TypeVar("T")


def per_profile(compute: Callable[[Profile], T]) -> Callable[[Profile], T]:
    results: WeakKeyDictionary[Profile, T] = WeakKeyDictionary()

    @wraps(compute)
    def cached(profile: Profile) -> T:
        if profile not in results:
            results[profile] = compute(profile)
        return results[profile]

    return cached
