# Each target first installs what it needs, on Debian and Ubuntu. Elsewhere, use CMake directly.
.PHONY: command everything test test-gpu sanitize sanitize-gpu fuzz demo bench lint format clean
.NOTPARALLEL:

VENV := build/venv
SOURCES = $(shell find bench examples include python src tests -name '*.[ch]pp' -o -name '*.cuh' -o -name '*.cu')

command: build/build.ninja
	cmake --build build --target kleene_command

everything: build/build.ninja $(VENV)/test.stamp
	scripts/install-packages.sh test
	cmake -S . -B build -DKLEENE_BUILD_TESTS=ON -DKLEENE_BUILD_PYTHON=ON \
	  -DPython_EXECUTABLE=$(CURDIR)/$(VENV)/bin/python
	cmake --build build

# With ccache, the test that builds a wheel compiles nothing a second time.
build/build.ninja:
	scripts/install-packages.sh build
	cmake --preset release -DKLEENE_BUILD_TESTS=OFF -DCMAKE_CXX_COMPILER_LAUNCHER=ccache

# Every kernel is compiled even without a GPU, so the tests need NVRTC.
test: everything
	KLEENE_NVRTC="$$(scripts/find-nvrtc.sh $(VENV))" PATH="$(CURDIR)/$(VENV)/bin:$$PATH" \
	  ctest --preset release

test-gpu:
	KLEENE_REQUIRE_GPU=1 $(MAKE) test

sanitize: build-address/build.ninja build-thread/build.ninja $(VENV)/test.stamp
	for preset in address thread; do cmake --build --preset $$preset && \
	  PATH="$(CURDIR)/$(VENV)/bin:$$PATH" ctest --preset $$preset || exit; done

# Some tests make the driver refuse a call, which is no error of memory.
sanitize-gpu: everything
	for suite in runtime engine answers analysis cfl rules; do KLEENE_REQUIRE_GPU=1 \
	  compute-sanitizer --error-exitcode 1 --report-api-errors no build/tests/$${suite}_test \
	    --gtest_filter='*/cuda:Pipeline*:Gpu*' || exit; done

FUZZ_SECONDS ?= 60
fuzz: build-address/build.ninja
	for name in grammar pattern readers rules; do \
	  cmake --build build-address --target $${name}_fuzzer && mkdir -p build-address/corpus/$$name && \
	  build-address/tests/$${name}_fuzzer -max_total_time=$(FUZZ_SECONDS) -artifact_prefix=build-address/ \
	    build-address/corpus/$$name tests/fuzz/$${name}_seeds || exit; done

build-%/build.ninja:
	for job in build test sanitize; do scripts/install-packages.sh $$job || exit; done
	cmake --preset $*

demo: command
	scripts/install-packages.sh demo
	python3 demo/packages.py build/kleene build/packages.tsv

bench: everything $(VENV)/bench.stamp
	scripts/install-packages.sh bench
	$(VENV)/bin/python bench/compare.py build/kleene_bench build/bench
	$(VENV)/bin/python bench/loading.py build/kleene build/bench
	PYTHONPATH=build/python $(VENV)/bin/python bench/sweep.py build/kleene build/bench
	$(if $(KLEENE_TEST_DATA),$(VENV)/bin/python bench/grammars.py build/kleene $(KLEENE_TEST_DATA))
	PYTHONPATH=build/python $(VENV)/bin/python bench/package.py
	PYTHONPATH=build/python $(VENV)/bin/python bench/cluster.py

lint: everything $(VENV)/lint.stamp
	scripts/install-packages.sh lint
	@clang-format-14 --dry-run --Werror $(SOURCES)
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	run-clang-tidy-19 -quiet -p build '^$(CURDIR)/(bench|examples|python|src|tests)/' >build/tidy.log 2>&1 \
	  || { grep -A3 -E '(error|warning):' build/tidy.log; false; }

format: $(VENV)/lint.stamp
	scripts/install-packages.sh lint
	@clang-format-14 -i $(SOURCES)
	$(VENV)/bin/ruff format

$(VENV)/%.stamp: scripts/requirements-%.txt
	scripts/install-packages.sh python
	test -x $(VENV)/bin/pip || python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	touch $@

clean:
	rm -rf build
