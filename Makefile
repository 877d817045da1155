# `make test` and `make demo` need only Python 3.11 or later and a C compiler.
# `make fuzz` needs Clang with libFuzzer.

PYTHON ?= python3
FUZZ_SECONDS ?= 60
# Unless quick inputs are favoured, the corpus drifts toward the largest problems.
FUZZ_OPTIONS := -timeout=30 -len_control=0 -max_len=512 -entropic_scale_per_exec_time=1 \
                -artifact_prefix=build/fuzz/

CORE_SOURCES := $(wildcard csrc/*/*.c)
CORE_HEADERS := $(wildcard csrc/*.h csrc/*/*.h csrc/*/*/*.h)
BINDINGS := cure/_core.pyx cure/_core.pxd $(wildcard cure/bindings/*.pxi)

.PHONY: test demo fuzz clean

# A process for each core, up to four. Idle threads of BLAS and OpenMP would spin on the others' cores.
test: .venv-test/installed
	OPENBLAS_NUM_THREADS=1 OMP_WAIT_POLICY=passive \
	    .venv-test/bin/pytest --numprocesses=logical --maxprocesses=4 --dist=worksteal

demo: .venv-plot/installed
	.venv-plot/bin/cure demo

fuzz: build/fuzz/fuzzer
	mkdir -p build/fuzz/corpus
	$< -max_total_time=$(FUZZ_SECONDS) $(FUZZ_OPTIONS) build/fuzz/corpus

clean:
	rm -rf build dist .venv-* *.egg-info cure/*.so

# One environment for each extra. The install is editable, so only compiled code makes it stale.
.venv-%/installed: pyproject.toml setup.py $(BINDINGS) $(CORE_SOURCES) $(CORE_HEADERS)
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --disable-pip-version-check --editable ".[$*]"
	touch $@

# Warnings are errors in the checks and never in a user's build, whose compiler may be newer.
STRICT_FLAGS := -std=c11 -ffp-contract=off -fno-math-errno -Icsrc \
                -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wvla -Werror
# With forced inlining, instrumenting the kernels would take minutes.
SANITIZE := -g1 -O1 -Dalways_inline=unused \
            -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
COVERAGE := -fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp

build/fuzz/fuzzer: $(patsubst %.c,build/fuzz/%.o,$(CORE_SOURCES) $(wildcard tests/fuzz/*.c))
	clang $(SANITIZE) -fsanitize=fuzzer $^ -o $@

build/fuzz/csrc/%.o: FALLIBLE := -Dmalloc=fallible_malloc -Dposix_memalign=fallible_posix_memalign
# The portable path is the scalar one that MSVC gets, which no other build here exercises.
build/fuzz/%.o: %.c $(CORE_HEADERS) $(wildcard tests/fuzz/*.h)
	@mkdir -p $(@D)
	clang $(STRICT_FLAGS) $(SANITIZE) $(COVERAGE) $(FALLIBLE) -DCURE_NO_GENERIC_VECTORS -c $< -o $@
