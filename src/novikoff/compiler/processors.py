"""The levels of processor that code is compiled for. A level's code runs on any processor with its features."""

from functools import cache

# By LLVM's name for the level, best first, with the features that it needs. Every processor has the last level.
_X86_V3 = "sse3 ssse3 sse4.1 sse4.2 popcnt cx16 sahf avx avx2 bmi bmi2 f16c fma lzcnt movbe xsave"
_X86_V4 = f"{_X86_V3} avx512f avx512bw avx512cd avx512dq avx512vl"
_X86_LEVELS = {"x86-64-v4": _X86_V4, "x86-64-v3": _X86_V3, "x86-64": ""}
_OTHER_LEVELS = {"generic": ""}


def architecture() -> str:
    """The architecture of this process, which under emulation is not that of the machine."""
    from llvmlite import binding

    return binding.get_process_triple().split("-")[0]


def _levels() -> dict[str, str]:
    return _X86_LEVELS if architecture() == "x86_64" else _OTHER_LEVELS


def all_levels() -> list[str]:
    """The levels that a wheel for this platform holds."""
    return list(_levels())


@cache
def own_level() -> str:
    """The best level that this processor can run."""
    from llvmlite import binding

    *better, baseline = _levels()
    for level in better:
        if all(map(binding.get_host_cpu_features().get, _levels()[level].split())):
            return level
    return baseline
