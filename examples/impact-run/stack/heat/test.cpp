#include <heat.h>

#include <cstdio>

int main(int argc, char **argv) { std::printf("mean = %.12f\n", mean_temperature(argv[argc - 1])); }
