#include "quadrature.h"

extern "C" {
#include <mesh.h>
}

double integral(const double *values, int cells) {
  double sum = 0;
  for (int cell = 0; cell < cells; cell++) {
    double width = mesh_node(cell + 1, cells) - mesh_node(cell, cells);
    sum += width * (values[cell] + values[cell + 1]) / 2;
  }
  return sum;
}
