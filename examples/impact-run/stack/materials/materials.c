#include "materials.h"

#include <math.h>
#include <string.h>

double materials_diffusivity(const char *name) {
  if (strcmp(name, "copper") == 0) return 111.0;
  if (strcmp(name, "steel") == 0) return 11.7;
  return NAN;
}
