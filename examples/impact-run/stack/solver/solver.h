#pragma once

/* Fills the cells + 1 temperatures of a rod that has cooled for two seconds. */
void solver_cool(const char *material, int cells, double *temperature);
