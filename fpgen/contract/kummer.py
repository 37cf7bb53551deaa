"""The Kummer surface of Gaudry and Schost's curve over 2^127 - 1, for the C protocol and the hardware core alike."""

import math
from collections.abc import Sequence

PRIME = 2**127 - 1
SECRET_BITS = 251
THETA = (-11, 22, 19, 3)
BASE_POINT = bytes.fromhex(
    "db3b39cd31630c1fc922c8aa65e1ec0c2f828f7f5eaa6d9d50fa67bb2363797f7be87bd89600a3d3c377eee762478a19"
)


def hadamard(point: Sequence[int]) -> list[int]:
    x, y, z, t = point
    return [x + y + z + t, x + y - z - t, x - y + z - t, x - y - z + t]


def step_constants() -> dict[str, int]:
    """For the formula `kummer_step`: projective inverses of theta and of its dual, with only the first negative."""
    constants: dict[str, int] = {}
    for letter, point in (("k", THETA), ("h", hadamard(THETA))):
        multiple = math.lcm(*point) * (1 if point[1] > 0 else -1)
        constants |= {f"{letter}{number}": multiple // value for number, value in enumerate(point, 1)}
    return constants


def surface_coefficients() -> tuple[int, int, int, int]:
    """E, F, G and H in E xyzt = (x^2 + y^2 + z^2 + t^2 - F(xt + yz) - G(xz + yt) - H(xy + zt))^2."""
    a, b, c, d = THETA
    over_f, over_g, over_h = (pow(n, -1, PRIME) for n in (a * d - b * c, a * c - b * d, a * b - c * d))
    return (
        4 * math.prod(THETA) * (math.prod(hadamard(THETA)) * over_f * over_g * over_h) ** 2,
        (a * a - b * b - c * c + d * d) * over_f,
        (a * a - b * b + c * c - d * d) * over_g,
        (a * a + b * b - c * c - d * d) * over_h,
    )
