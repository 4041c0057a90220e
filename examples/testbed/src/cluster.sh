#!/bin/bash
# A two-node Slurm cluster on loopback, for tests.
# Usage: cluster.sh start|forget|stop ABSOLUTE_DIR [PORT PORT PORT]; then use DIR/slurm.conf.
set -euo pipefail
dir=$2
export SLURM_CONF=$dir/slurm.conf PATH=$PATH:/usr/sbin

configure() {
  local host
  host=$(hostname -s)
  # The daemons bind to the address of the host's name.
  if [[ $(getent ahostsv4 "$host") != 127.0.0.1\ * ]]; then
    echo "$host must resolve to 127.0.0.1" >&2
    exit 1
  fi
  cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=$host(127.0.0.1)
SlurmctldPort=$1
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthType=auth/munge
AuthInfo=socket=$dir/munge.sock
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool/%n
SlurmctldPidFile=$dir/slurmctld.pid
SlurmdPidFile=$dir/%n.pid
SlurmctldLogFile=$dir/slurmctld.log
SlurmdLogFile=$dir/%n.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
ReturnToService=2
KillWait=2
NodeName=n1 NodeHostname=$host NodeAddr=127.0.0.1 Port=$2 CPUs=2
NodeName=n2 NodeHostname=$host NodeAddr=127.0.0.1 Port=$3 CPUs=2
PartitionName=test Nodes=n1,n2 Default=YES MaxTime=INFINITE State=UP
PartitionName=other Nodes=n1,n2 MaxTime=INFINITE State=UP
END
}

await_nodes() {
  for _ in $(seq 150); do
    [ "$(sinfo -h -p test -t idle -o %D)" = 2 ] && return
    sleep 0.2
  done
  tail "$dir"/*.log >&2
  exit 1
}

end() {
  local pid
  [ -s "$dir/$1.pid" ] || return 0
  pid=$(<"$dir/$1.pid")
  kill "$pid" && timeout 20 tail -s 0.1 --pid="$pid" -f /dev/null
}

case $1 in
start)
  configure "$3" "$4" "$5"
  mkdir -p "$dir"/state "$dir"/spool/n{1,2}
  mungekey --create --keyfile="$dir/munge.key"
  munged --force --socket="$dir/munge.sock" --key-file="$dir/munge.key" \
    --pid-file="$dir/munged.pid" --log-file="$dir/munged.log" --seed-file="$dir/munge.seed"
  slurmctld -c
  slurmd -N n1
  slurmd -N n2
  await_nodes
  ;;
forget) # A cold start loses every job, as the passing of MinJobAge does.
  end slurmctld
  slurmctld -c
  await_nodes
  ;;
stop)
  scancel --me || true
  for daemon in n1 n2 slurmctld munged; do end "$daemon" || true; done
  ;;
*) exit 2 ;;
esac
