#!/usr/bin/env bash
# Compiles backend-ptx's two devices to target/kernels/{native,float64-free}.ptx.
# Needs the rust-src component, but neither CUDA nor a GPU.
set -euo pipefail
cd "$(dirname "$0")"

build() {
    local name=$1 features=$2
    RUSTC_BOOTSTRAP=1 RUSTFLAGS=-Ctarget-cpu=sm_70 cargo rustc --locked --package backend-ptx \
        --features "$features" --profile ptx --target nvptx64-nvidia-cuda -Zbuild-std=core \
        --target-dir target/nvptx --crate-type staticlib -- --emit "asm=$PWD/target/kernels/$name.ptx"
}

mkdir -p target/kernels
# Cargo does not track the emitted files, and would not write one again after it was deleted.
touch backend-ptx/src/lib.rs
build native ""
build float64-free float64-free
