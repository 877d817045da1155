"""Builds the one extension. Everything else is in pyproject.toml."""

import sys
import sysconfig
from glob import glob

from Cython.Build import cythonize
from setuptools import Extension, setup

# A fused multiply-add rounds differently, so results would depend on the instruction set.
if sys.platform == "win32":
    COMPILER_FLAGS = ["/std:c11", "/O2", "/fp:precise"]
else:
    COMPILER_FLAGS = ["-std=c11", "-O3", "-ffp-contract=off", "-fno-math-errno"]
    COMPILER_FLAGS += ["-fvisibility=hidden", "-g0"]

HAS_STABLE_ABI = not sysconfig.get_config_var("Py_GIL_DISABLED")

core = Extension(
    "cure._core",
    sources=["cure/_core.pyx", *sorted(glob("csrc/**/*.c", recursive=True))],
    depends=sorted(glob("csrc/**/*.h", recursive=True) + glob("cure/bindings/*.pxi")),
    include_dirs=["csrc"],
    extra_compile_args=COMPILER_FLAGS,
    define_macros=[("Py_LIMITED_API", "0x030B0000")] if HAS_STABLE_ABI else [],
    py_limited_api=HAS_STABLE_ABI,
)

setup(
    ext_modules=cythonize([core], build_dir="build"),
    options={"bdist_wheel": {"py_limited_api": "cp311"}} if HAS_STABLE_ABI else {},
)
