#pragma once

/* Prints how many seconds heat takes to cross 10, 20 and 30 mm. */
void table_print(const char *material);
