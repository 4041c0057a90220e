#include <materials.h>
#include <stdio.h>

int main(int argc, char **argv) {
  printf("%s %g\n", argv[argc - 1], materials_diffusivity(argv[argc - 1]));
}
