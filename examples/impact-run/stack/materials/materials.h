#pragma once

/* Thermal diffusivity in mm^2/s, or NaN for an unknown material. */
double materials_diffusivity(const char *name);
