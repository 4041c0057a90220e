#include "table.h"

#include <materials.h>
#include <stdio.h>

void table_print(const char *material) {
  puts("mm,seconds");
  for (int mm = 10; mm <= 30; mm += 10) printf("%d,%g\n", mm, mm * mm / materials_diffusivity(material));
}
