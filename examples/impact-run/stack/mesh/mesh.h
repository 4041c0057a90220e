#pragma once

/* The position in mm of one of the cells + 1 nodes of a rod of 100 mm. */
double mesh_node(int node, int cells);
