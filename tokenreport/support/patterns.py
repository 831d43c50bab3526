"""Regular expressions that are compiled on first use, since compiling is slow and a run needs few of them."""

import re
from typing import Any, AnyStr, cast


def regex(source: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Stand in for `re.compile` at the top of a module. Call the result's methods, and do not pass it to `re`."""
    return cast(re.Pattern[AnyStr], _Uncompiled(source, flags))


class _Uncompiled:
    def __init__(self, source: str | bytes, flags: int) -> None:
        self.pattern, self._flags = source, flags

    def __getattr__(self, name: str) -> Any:
        """Each method is kept, so that later calls go straight to it."""
        if name.startswith("_"):  # as copying and pickling ask for
            raise AttributeError(name)
        value = vars(self)[name] = getattr(re.compile(self.pattern, self._flags), name)
        return value
