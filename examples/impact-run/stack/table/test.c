#include <table.h>

int main(int argc, char **argv) { table_print(argv[argc - 1]); }
