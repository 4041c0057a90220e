#include <mesh.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  int cells = atoi(argv[argc - 1]);
  puts("node x");
  for (int node = 0; node <= cells; node++) printf("%d %.12f\n", node, mesh_node(node, cells));
}
