# shellcheck shell=bash
debian jq shellcheck
python_program mypy mypy==1.18.2
node_package typescript@5.9.3
