"""Cover the rectangle of bit products a_i * b_j with multiplier blocks, and what is left with logic.

Blocks may be turned. The search tries strips, which give every grid, and pinwheels: four grids that turn round a
smaller rectangle, so that no straight cut divides the tiling.
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

_SEARCHED_BLOCKS = 12  # a side of more blocks than this is first cut down by a plain grid
_THIN = 3  # a pinwheel may leave a border this wide


class DspBlock(NamedTuple):
    """The unsigned widths of one multiplier block."""

    long: int
    short: int

    def __str__(self) -> str:
        return f"{self.long}x{self.short}"


class Tile(NamedTuple):
    """Bits x to x + width - 1 of one operand, times bits y to y + height - 1 of the other."""

    x: int
    y: int
    width: int
    height: int
    is_logic: bool = False


Tiling = tuple[Tile, ...]


def tilings(width: int, height: int, block: DspBlock) -> list[Tiling]:
    """The best found at several prices of logic. They differ in how high their products pile up, too."""
    area = block.long * block.short
    found = [_search(block, max(1, area // share)).tiling(width, height) for share in (4, 8, area)]
    return list(dict.fromkeys(found))


def price(tiling: Tiling, block: DspBlock) -> float:
    """In blocks. Logic is worth using where it stands in for under a quarter of one."""
    logic = sum(tile.width * tile.height for tile in tiling if tile.is_logic)
    return sum(not tile.is_logic for tile in tiling) + 4 * logic / (block.long * block.short)


class _Layout(NamedTuple):
    cost: int  # in bit products of logic
    regions: tuple[Tile, ...] = ()  # each is tiled in its turn; with none, the rectangle is one tile
    is_logic: bool = False


class _Search:
    def __init__(self, block: DspBlock, block_cost: int) -> None:
        self._block, self._block_cost = block, block_cost
        self._best = cache(self._cheapest)

    def tiling(self, width: int, height: int) -> Tiling:
        return tuple(self._tiles(Tile(0, 0, width, height)))

    def _tiles(self, region: Tile) -> Iterator[Tile]:
        layout = self._best(region.width, region.height)
        if not layout.regions:
            yield region._replace(is_logic=layout.is_logic)
        for inner in layout.regions:
            yield from self._tiles(inner._replace(x=region.x + inner.x, y=region.y + inner.y))

    def _cheapest(self, width: int, height: int) -> _Layout:
        best = _Layout(width * height, is_logic=True)
        if max(width, height) <= self._block.long and min(width, height) <= self._block.short:
            # A product by one bit is a row of gates, and no synthesizer would give it a block.
            return best if best.cost <= self._block_cost or min(width, height) == 1 else _Layout(self._block_cost)
        for regions in self._divisions(width, height):
            cost = sum(self._best(region.width, region.height).cost for region in regions)
            if cost < best.cost or (best.is_logic and min(width, height) > _THIN):
                best = _Layout(cost, regions)
        return best

    def _divisions(self, width: int, height: int) -> Iterator[tuple[Tile, ...]]:
        long, short = self._block
        limit = _SEARCHED_BLOCKS * long
        across = down = {long, short}
        if max(width, height) > limit:
            # A length that both sides divide wastes nothing, whichever way its blocks are turned.
            side = max(width, height)
            cuts = {side // 2 // step * step for step in (long, short, long * short)} - {0}
            across, down = (cuts, set()) if width == side else (set(), cuts)
        for cut in sorted(across):
            if cut < width:
                yield Tile(0, 0, cut, height), Tile(cut, 0, width - cut, height)
        for cut in sorted(down):
            if cut < height:
                yield Tile(0, 0, width, cut), Tile(0, cut, width, height - cut)
        if long != short and abs(width - height) <= _THIN and width <= 2 * limit:
            yield from self._pinwheels(width, height)

    def _pinwheels(self, width: int, height: int) -> Iterator[tuple[Tile, ...]]:
        """Each arm is a whole grid, some longs by some shorts, but for what the rectangle's edge cuts off."""
        long, short = self._block
        for longs in range(long, min(width, height), long):
            least = -((longs + _THIN - max(width, height)) // short) * short
            for shorts in (least, least + short):
                near, far = sorted((longs, shorts))
                if near <= 0 or far >= min(width, height):
                    continue
                right, top = min(width, near + far), min(height, near + far)
                regions = (
                    Tile(0, 0, far, near),
                    Tile(far, 0, right - far, far),
                    Tile(near, far, right - near, top - far),
                    Tile(0, near, near, top - near),
                    Tile(near, near, far - near, far - near),
                    Tile(right, 0, width - right, top),
                    Tile(0, top, width, height - top),
                )
                yield tuple(region for region in regions if region.width and region.height)


_search = cache(_Search)
