"""Builds the one extension. Everything else is in pyproject.toml."""

import sysconfig
from glob import glob

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

# A fused multiply-add rounds differently, so results would depend on the instruction set.
MSVC_FLAGS = ["/std:c11", "/O2", "/fp:precise"]
GNU_FLAGS = ["-std=c11", "-O3", "-ffp-contract=off", "-fno-math-errno"]
GNU_FLAGS += ["-fvisibility=hidden", "-g0"]

HAS_STABLE_ABI = not sysconfig.get_config_var("Py_GIL_DISABLED")


class BuildWithFlags(build_ext):
    def build_extension(self, extension: Extension) -> None:
        is_msvc = self.compiler.compiler_type == "msvc"
        extension.extra_compile_args = MSVC_FLAGS if is_msvc else GNU_FLAGS
        super().build_extension(extension)


core = Extension(
    "cure._core",
    sources=["cure/_core.pyx", *sorted(glob("csrc/**/*.c", recursive=True))],
    depends=sorted(glob("csrc/**/*.h", recursive=True) + glob("cure/bindings/*.pxi")),
    include_dirs=["csrc"],
    define_macros=[("Py_LIMITED_API", "0x030B0000")] if HAS_STABLE_ABI else [],
    py_limited_api=HAS_STABLE_ABI,
)

# The core always works with the GIL released, and its globals change only in tests.
DIRECTIVES = {"freethreading_compatible": True}

setup(
    ext_modules=cythonize([core], build_dir="build", compiler_directives=DIRECTIVES),
    cmdclass={"build_ext": BuildWithFlags},
    options={"bdist_wheel": {"py_limited_api": "cp311"}} if HAS_STABLE_ABI else {},
)
