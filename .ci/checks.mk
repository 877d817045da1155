# All checks but `make test`. To run one: make -f .ci/checks.mk lint
include Makefile

TOOLS := .venv-tools/bin

.PHONY: checks lint warnings sanitized-tests fuzz-briefly packaging

# The long jobs start first, so that the short ones fill the cores at the end.
checks: packaging sanitized-tests lint fuzz-briefly warnings

.venv-tools/installed: .ci/requirements.txt
	$(PYTHON) -m venv $(@D)
	$(TOOLS)/python -m pip install --quiet --disable-pip-version-check --requirement $<
	touch $@

lint: .venv-test/installed .venv-tools/installed
	$(TOOLS)/ruff check
	$(TOOLS)/ruff format --check
	$(TOOLS)/mypy --strict --python-executable .venv-test/bin/python cure
	$(TOOLS)/lint-imports --no-cache

packaging: .venv-tools/installed
	PATH="$(CURDIR)/$(TOOLS):$$PATH" bash .ci/check-packaging

# Some of GCC's warnings need the optimiser. The fuzzer's build shows Clang no generic vectors.
warnings: $(CORE_SOURCES:%.c=build/gcc/%.o)
	clang $(STRICT_FLAGS) -fsyntax-only $(CORE_SOURCES)

build/gcc/%.o: %.c $(CORE_HEADERS)
	@mkdir -p $(@D)
	gcc $(STRICT_FLAGS) -O2 -c $< -o $@

fuzz-briefly: build/fuzz/fuzzer
	$< -seed=1 -runs=3000 -verbosity=0 -print_funcs=0 $(FUZZ_OPTIONS)

sanitized-tests: .venv-test/installed build/sanitized/_core.so
	bash .ci/test-sanitized build/sanitized/_core.so

build/sanitized/_core.so: build/sanitized/_core.o $(CORE_SOURCES:%.c=build/sanitized/%.o)
	gcc $(SANITIZE) -shared $^ -o $@

build/sanitized/_core.o: $(BINDINGS) csrc/cure.h .venv-tools/installed
	@mkdir -p $(@D)
	$(TOOLS)/cython $< --output-file $(@:.o=.c)
	gcc $(SANITIZE) -O0 -fPIC -Icsrc -c $(@:.o=.c) -o $@ \
	    -I"$$($(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("include"))')"

build/sanitized/%.o: %.c $(CORE_HEADERS)
	@mkdir -p $(@D)
	gcc $(STRICT_FLAGS) $(SANITIZE) -fPIC -c $< -o $@
