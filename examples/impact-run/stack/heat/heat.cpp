#include "heat.h"

#include <quadrature.h>
extern "C" {
#include <solver.h>
}

double mean_temperature(const char *material) {
  constexpr int cells = 12;
  double temperature[cells + 1];
  solver_cool(material, cells, temperature);
  return integral(temperature, cells) / 100;
}
