"""Curves so small that every scalar and every point can be tried."""

TINY = {
    "prime": {
        "prime": 211,
        "curve": {"model": "weierstrass", "a": -3, "b": 5, "generator": [0, 146], "order": 197, "cofactor": 1},
    },
    "longer": {
        "prime": 251,
        "curve": {"model": "weierstrass", "a": 5, "b": 8, "generator": [4, 208], "order": 263, "cofactor": 1},
    },
    "cofactor": {
        "prime": 277,
        "curve": {"model": "weierstrass", "a": 7, "b": 2, "generator": [137, 170], "order": 23, "cofactor": 12},
    },
    "anomalous": {
        "prime": 61,
        "curve": {"model": "weierstrass", "a": 0, "b": 2, "generator": [1, 8], "order": 61, "cofactor": 1},
    },
    "edwards": {
        "prime": 269,
        "curve": {"model": "edwards", "a": -1, "d": 12, "generator": [99, 10], "order": 37, "cofactor": 8},
    },
    "edwards3": {
        "prime": 251,
        "curve": {"model": "edwards", "a": 1, "d": 10, "generator": [23, 102], "order": 59, "cofactor": 4},
    },
    "edwards1": {
        "prime": 241,
        "curve": {"model": "edwards", "a": 2, "d": 33, "generator": [56, 148], "order": 19, "cofactor": 12},
    },
    "montgomery": {
        "prime": 509,
        "curve": {"model": "montgomery", "a": 20, "generator": [495, 497], "order": 131, "cofactor": 4},
    },
}
