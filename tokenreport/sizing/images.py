"""An image's tokens, from its pixels, by each provider's published rule."""

from math import ceil, sqrt

from tokenreport.families import Family

_LOW_DETAIL = 85


def image_tokens(family: Family, width: float, height: float) -> int:
    if not width:
        return _LOW_DETAIL
    if family.provider == "anthropic":
        edge, most = (2576, 4784) if family.version >= (4, 7) else (1568, 1568)
        return _patches(*_within(width, height, edge), side=28, most=most)
    if family.provider == "google":
        return 258 * ceil(width / 768) * ceil(height / 768)
    width, height = _within(width, height, 2048)
    if family.version > (5, 1):
        return round(1.2 * _patches(width, height, side=32, most=2500))
    scale = min(1, 768 / min(width, height))
    base, per_tile = (70, 140) if family.version >= (5, 0) else (85, 170)
    return base + per_tile * ceil(width * scale / 512) * ceil(height * scale / 512)


def _within(width: float, height: float, edge: int) -> tuple[float, float]:
    scale = min(1, edge / max(width, height))
    return width * scale, height * scale


def _patches(width: float, height: float, side: int, most: int) -> int:
    scale = min(1, sqrt(most * side * side / (width * height)))
    return min(most, ceil(width * scale / side) * ceil(height * scale / side))
