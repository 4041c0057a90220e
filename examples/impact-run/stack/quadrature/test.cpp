#include <quadrature.h>

#include <cstdio>
#include <cstdlib>

int main(int argc, char **argv) {
  int cells = std::atoi(argv[argc - 1]);
  double squares[100];
  for (int node = 0; node <= cells; node++) squares[node] = 1.0 * node * node / cells / cells;
  std::printf("integral = %.12f\n", integral(squares, cells));
}
