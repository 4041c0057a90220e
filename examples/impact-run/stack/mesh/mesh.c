#include "mesh.h"

#ifdef MESH_SINGLE_PRECISION
typedef float real;
#else
typedef double real;
#endif

double mesh_node(int node, int cells) {
  real spacing = (real)100 / cells;
  return node * spacing;
}
