# shellcheck shell=bash
# The runners that test-order's tests drive.
debian cmake testng libjacoco-java
command -v javac >/dev/null || debian default-jdk-headless
python_program pytest pytest==9.0.1
cargo nextest --version >/dev/null 2>&1 || cargo install --locked cargo-nextest
