"""Times DuckDB, on one thread, joining a `task,store,operations` file with itself into cases."""

import sys
import timeit

import duckdb

ACCESSES = """
CREATE TABLE access AS
SELECT DISTINCT task, store, unnest(string_split(operations, '')) AS op FROM read_csv(?)
"""
# The lengths make DuckDB produce both names of each case, without sending them to Python.
CASES = """
SELECT count(*), sum(strlen(a.task) + strlen(b.task))
FROM access a
JOIN (VALUES ('C', 'R'), ('C', 'U'), ('C', 'D'), ('U', 'R'), ('U', 'U'), ('U', 'D'), ('D', 'C'))
  AS rule(first_op, second_op) ON a.op = rule.first_op
JOIN access b ON b.store = a.store AND b.op = rule.second_op
"""


def main() -> None:
    database = duckdb.connect(config={"threads": 1})
    database.execute(ACCESSES, [sys.argv[1]])
    cases = database.execute(CASES).fetchall()[0][0]
    seconds = min(timeit.repeat(lambda: database.execute(CASES).fetchall(), number=1, repeat=5))
    print(f"DuckDB {duckdb.__version__}: {cases} cases in {seconds * 1000:.0f} ms")


if __name__ == "__main__":
    main()
