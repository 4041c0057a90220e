# shellcheck shell=bash
debian g++ gfortran environment-modules munge slurm-client slurmctld slurmd
python_program check-jsonschema check-jsonschema==0.33.0
