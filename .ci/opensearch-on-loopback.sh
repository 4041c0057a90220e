#!/usr/bin/env bash
# Usage: opensearch-on-loopback FOLDER PORT. Runs one empty node that keeps its files in FOLDER.
set -euo pipefail
installed=$CONDA_HOME/opensearch
cp -R "$installed/libexec/opensearch/config" "$1/config"
mkdir "$1/logs"
sed -i "s|logs/|$1/logs/|" "$1/config/jvm.options"
as_user=()
if [ "$(id -u)" = 0 ]; then
  chown -R nobody "$1"
  as_user=(setpriv --reuid=nobody --regid=nogroup --clear-groups)
fi
export OPENSEARCH_JAVA_HOME=$installed/lib/jvm OPENSEARCH_PATH_CONF=$1/config OPENSEARCH_TMPDIR=$1
export OPENSEARCH_JAVA_OPTS="-Xms512m -Xmx512m -XX:TieredStopAtLevel=1"
exec "${as_user[@]}" "$installed/libexec/opensearch/bin/opensearch" \
  -Enetwork.host=127.0.0.1 -Ehttp.port="$2" -Etransport.port=0 -Ediscovery.type=single-node \
  -Epath.data="$1/data" -Epath.logs="$1/logs" -Ecluster.routing.allocation.disk.threshold_enabled=false
