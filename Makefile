# Short names for the common jobs. CMake does the work; docs/building.md describes the targets.
BUILD ?= build
DEVICE ?= cpu
JOBS ?= $(shell nproc)
LLVM_ROOT ?= /usr/lib/llvm-22
SELECTION ?= quick
WERROR ?= OFF
export BUILD DEVICE JOBS LLVM_ROOT TOOLCHAIN WERROR
# This folder exists if scripts/prerequisites.sh has taken the toolchain from conda-forge.
export PATH := $(shell realpath -m '$(BUILD)')/toolchain/bin:$(PATH)

NEED = @scripts/prerequisites.sh build
CONFIGURE = cmake -G Ninja -S . -B '$(BUILD)' -DLLVM_ROOT='$(LLVM_ROOT)' -DWEFT_WERROR=$(WERROR) --log-level=WARNING
COMPILE = $(CONFIGURE) && cmake --build '$(BUILD)' --parallel $(JOBS) --target

.PHONY: driver demo test test-vulkan test-apps bench bench-programs cts lint package wheel clean
.PHONY: test-aarch64 model-aarch64 package-aarch64
.NOTPARALLEL:

driver:
	$(NEED)
	$(COMPILE) product

demo:
	$(NEED)
	$(COMPILE) weft matrix_product
	'$(BUILD)/weft' run -- '$(BUILD)/examples/matrix_product'

test:
	$(NEED) test lavapipe
	$(COMPILE) all
	ctest --test-dir '$(BUILD)' --parallel $(JOBS) --output-on-failure --no-tests=error $(ARGS)

test-vulkan:
	$(MAKE) test ARGS='-C Full -L lavapipe $(ARGS)'

test-apps:
	$(NEED) $$(tests/integration/applications/run.sh --packages '$(BUILD)' $(ARGS))
	$(COMPILE) weft
	tests/integration/applications/run.sh '$(BUILD)' $(ARGS)

bench:
	$(NEED)
	$(COMPILE) weft bench
	'$(BUILD)/bench/bench' --device $(DEVICE) --json '$(BUILD)/bench.json' $(ARGS) 'weft=$(BUILD)/vendors' $(PEERS)

bench-programs:
	$(NEED) python3-venv
	$(COMPILE) weft
	python3 -m bench.programs --device $(DEVICE) --environment '$(BUILD)/programs' \
	    --json '$(BUILD)/bench-programs.json' $(ARGS) 'weft=$(BUILD)/vendors' $(PEERS)

cts:
	$(if $(CTS),,$(error Name the folder of a built Khronos CTS: make cts CTS=DIR))
	$(NEED) python3
	$(COMPILE) weft
	scripts/cts.py '$(CTS)' $(SELECTION) --device $(DEVICE) --vendors '$(BUILD)/vendors' \
	    --results '$(BUILD)/cts/$(DEVICE)-$(SELECTION)' $(ARGS)

lint: WERROR = ON
lint:
	$(NEED) test lint
	$(CONFIGURE)
	scripts/lint.sh '$(BUILD)' $(ARGS)

package:
	packaging/package.sh '$(BUILD)' $(ARGS)

wheel:
	packaging/package.sh '$(BUILD)' wheel

test-aarch64:
	scripts/aarch64.sh '$(BUILD)' test $(ARGS)

model-aarch64:
	scripts/aarch64.sh '$(BUILD)' run bench/model/model.py '$(BUILD)/aarch64' --llvm '$(LLVM_ROOT)/bin' $(ARGS)

package-aarch64:
	CROSS=aarch64 packaging/package.sh '$(BUILD)' $(ARGS)

clean:
	cmake --build '$(BUILD)' --target clean
