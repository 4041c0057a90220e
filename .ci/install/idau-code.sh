# shellcheck shell=bash
# The analysers that idau's code module is compared with, and real jars from two compilers.
debian libasm-java libtomcat10-java r-cran-igraph scala-library
command -v javac >/dev/null || debian default-jdk-headless
