#pragma once

// The integral along the rod of values at the cells + 1 nodes, by the trapezoidal rule.
double integral(const double *values, int cells);
