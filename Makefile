# `scripts/setup` may have just installed cargo, which is then not on the PATH yet.
export PATH := $(PATH):$(or $(CARGO_HOME),$(HOME)/.cargo)/bin

TIME ?= 60s

NIGHT ?= 28800
TARGET ?= lowering
KERNELS ?= 10000

.PHONY: fuzz overnight build replay gpu-kit dist cargo-fuzz test test-gpu test-cargo-fuzz test-cargo-fuzz-short test-slurm test-toolchains toolchains lint bench setup setup-dev

# Exit code 1 means that there are findings, which is the purpose.
fuzz: build
	target/release/mlir-plumb fuzz --time $(TIME) || [ $$? -eq 1 ]

# Eight hours of cargo-fuzz, or NIGHT seconds, and then the report.
overnight: build cargo-fuzz
	scripts/overnight $(NIGHT) $(TARGET)

cargo-fuzz: setup
	cargo fuzz --version >/dev/null 2>&1 || cargo install cargo-fuzz --locked --debug

build: setup
	cargo build --release --locked

# The program for machines that have a GPU and no toolchain.
replay: setup
	cargo build --profile stripped --locked --bin mlir-plumb-replay
	@echo target/stripped/mlir-plumb-replay

# A folder with that program and KERNELS kernels. On the GPU's machine, run `gpu-kit/run`.
gpu-kit: build replay
	scripts/gpu-kit target/release/mlir-plumb target/stripped/mlir-plumb-replay dist/gpu-kit $(KERNELS)

# An archive in dist/, with both programs, their completions and the manual.
dist: build
	scripts/dist target/release dist

# Every `cargo test` here has --workspace, so that all share one build.
test: setup-dev
	cargo test --workspace --locked

# The tests that need an NVIDIA GPU, which `test` reports as ignored.
test-gpu: setup-dev
	cargo test --workspace --locked --test gpus -- --ignored

# This compiles everything again, optimized and with instrumentation, which CI has no time for.
test-cargo-fuzz: build cargo-fuzz setup-dev
	scripts/test-cargo-fuzz

# One target, not optimized. The command that reads its folder is the one that `test` has built.
test-cargo-fuzz-short: cargo-fuzz test
	MLIR_PLUMB=target/debug/mlir-plumb scripts/test-cargo-fuzz --short

# It starts and stops a Slurm of its own, and needs root.
test-slurm: build
	@scripts/setup --slurm
	scripts/test-slurm

# The tests on other builds of MLIR. Installing those needs micromamba and pip.
test-toolchains: setup-dev
	scripts/toolchains mlir-21 iree-3.11.0 flydsl-0.5.0 ptxas-12.9.86
	cargo test --workspace --locked --test toolchains

toolchains:
	scripts/toolchains

lint: setup-dev
	cargo fmt --all --check
	cargo fmt --manifest-path fuzz/Cargo.toml --check
	cargo clippy --workspace --all-targets --locked -- -D warnings
	@# At the workspace's level of optimization, most of what was just checked is used again.
	CARGO_PROFILE_DEV_OPT_LEVEL=1 cargo clippy --manifest-path fuzz/Cargo.toml --target-dir target --all-targets --locked -- -D warnings
	shellcheck .ci/run scripts/*

bench: setup
	cargo bench --locked --bench '*'

setup:
	@scripts/setup

setup-dev:
	@scripts/setup --dev
