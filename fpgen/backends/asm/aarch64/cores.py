"""What each core takes for each kind of instruction. The figures are LLVM's, unless a comment says otherwise."""

from dataclasses import replace

from fpgen.backends.asm.cost.pipeline import Pipeline, Timing

_FLAGS = ("sets flags", "reads flags")
# The ports are for integers, integers with flags, multiplications, loads and stores. X also extracts.
# V and W are NEON's. A core that has them here may give it products.
_SCALAR_N1 = Pipeline(
    width=8,
    window=128,
    units="IIMLLSS",
    timings={
        **dict.fromkeys(("alu", *_FLAGS, "move", "constant", "shifted"), Timing("IM")),
        "low": Timing("M", 4, busy=3),
        "high": Timing("M", 5, busy=3),
        **dict.fromkeys(("half", "shifted add"), Timing("M", 2)),
        "extract": Timing("M", 3, slots=2),
        "load": Timing("L", 4),
        "load pair": Timing("L", 4, slots=2, busy=2),
        "store": Timing("S", slots=2),
        "store pair": Timing("S", slots=3, busy=2),
        "branch": Timing(""),
    },
    enters_whole=True,
    favours_needed=True,
    chains_calls=False,
)
_N1_VECTORS = {
    "vector": Timing("VW", 2),
    "vector product": Timing("V", 4),
    **dict.fromkeys(("vector shift", "from vector"), Timing("W", 2)),
    "vector shift and add": Timing("W", 4),
    "to vector": Timing("M", 3),
    "vector load": Timing("IM", 5, slots=2),  # it takes a load port too, but those are never short
}
CORES = {
    "armv8-a": _SCALAR_N1,
    "neoverse-n1": replace(_SCALAR_N1, units=_SCALAR_N1.units + "VW", timings=_SCALAR_N1.timings | _N1_VECTORS),
    "cortex-a57": Pipeline(
        width=3,
        window=128,
        units="IIMLS",
        timings={
            **dict.fromkeys(("alu", *_FLAGS, "move", "constant"), Timing("I")),
            **dict.fromkeys(("shifted", "shifted add"), Timing("M", 2)),
            # LLVM starts one in every cycle. GMP measures 7 cycles for the two halves of a limb product.
            "low": Timing("M", 5, busy=3),
            "high": Timing("M", 6, busy=4),
            "half": Timing("M", 3),
            "extract": Timing("M", 3, slots=2),
            "load": Timing("L", 4),
            "load pair": Timing("L", 4, slots=2),
            "store": Timing("S"),
            "store pair": Timing("S", 2, slots=2, busy=2),
            "branch": Timing(""),
        },
        enters_whole=True,
        favours_needed=True,
        chains_calls=False,
    ),
    "neoverse-v2": Pipeline(
        width=16,
        window=320,
        units="IIFFMMLLLSS",
        timings={
            **dict.fromkeys(("alu", "reads flags", "constant", "shifted"), Timing("IFM")),
            "sets flags": Timing("FM"),
            "move": Timing("", 0),
            **dict.fromkeys(("low", "half", "shifted add"), Timing("M", 2)),
            "high": Timing("M", 3),
            "extract": Timing("M", 3, slots=2),
            "load": Timing("L", 4),
            "load pair": Timing("L", 4, slots=2),
            "store": Timing("S", slots=2),
            "store pair": Timing("S", slots=2),
            "branch": Timing(""),
        },
        enters_whole=True,
        favours_needed=True,
        chains_calls=False,
    ),
    # LLVM has no model of its own for this core. The figures are Dougall Johnson's measurements of Firestorm.
    "apple-m1": Pipeline(
        width=8,
        window=600,
        units="FFFMMXLLLSS",
        timings={
            **dict.fromkeys(("alu", "constant"), Timing("XFM")),
            **dict.fromkeys(_FLAGS, Timing("F")),
            "move": Timing("", 0),
            "shifted": Timing("XFM", 2, busy=2),
            "shifted add": Timing("F", 2, busy=2),
            **dict.fromkeys(("low", "high", "half"), Timing("M", 3)),
            "extract": Timing("X", 2, slots=2),
            "load": Timing("L", 4),
            "load pair": Timing("L", 4, slots=2),
            **dict.fromkeys(("store", "store pair"), Timing("S")),
            "branch": Timing(""),
        },
        enters_whole=True,
        chains_calls=False,
    ),
}
