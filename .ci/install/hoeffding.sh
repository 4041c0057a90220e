# shellcheck shell=bash
# The runners that test-order's tests drive.
debian cmake testng libjacoco-java golang-go junit5 maven libsurefire-java
debian libmaven-compiler-plugin-java libmaven-resources-plugin-java
command -v javac >/dev/null || debian default-jdk-headless
python_program pytest pytest==9.0.1 pytest-cov==7.0.0
node_package jest@29.7.0
node_package vitest@3.2.4
# Debian's Gradle is too old for JUnit 5.
conda_package gradle 9.3.1
ln -sf "$CONDA_HOME/gradle/bin/gradle" "$TOOLS/bin/"
cargo nextest --version >/dev/null 2>&1 || cargo install --locked cargo-nextest
