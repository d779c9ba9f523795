#!/usr/bin/env bash
# Runs one Apache Kafka node on loopback, from the jars in $KAFKA_JARS.
#
#   broker.sh start DIR PORT   returns once it takes requests; DIR/pid has its process
#   broker.sh stop DIR         also deletes DIR
#
# Lines in DIR/extra.properties override the settings below.
set -euo pipefail
action=$1 dir=$2

# A pid that has outlived its broker may be another process's by now.
running() { [[ -f $dir/pid ]] && ps -ww -o args= -p "$(<"$dir/pid")" | grep -q 'kafka\.Kafka'; }

listening() { (: <"/dev/tcp/127.0.0.1/$1") 2>/dev/null; }

configure() {
  local controller=$((20000 + $1 % 10000))
  while listening $controller || ((controller == $1)); do controller=$((controller + 1)); done
  cat <<END
node.id=1
process.roles=broker,controller
listeners=PLAINTEXT://127.0.0.1:$1,CONTROLLER://127.0.0.1:$controller
controller.listener.names=CONTROLLER
controller.quorum.voters=1@127.0.0.1:$controller
log.dirs=data
auto.create.topics.enable=true
group.initial.rebalance.delay.ms=0
offsets.topic.num.partitions=1
offsets.topic.replication.factor=1
transaction.state.log.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
log.cleaner.backoff.ms=500
log.cleaner.dedupe.buffer.size=16777216
# Recordings carry old times, and the default would delete them at once.
log.retention.ms=-1
# After a kill, the node waits this long for its former self to time out.
broker.session.timeout.ms=4000
broker.heartbeat.interval.ms=500
END
  [[ ! -f extra.properties ]] || cat extra.properties
}

start() {
  local java=(java -Xmx512m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -cp "$KAFKA_JARS/*")
  if running; then
    echo "Kafka already runs on 127.0.0.1:$1."
    return
  elif listening "$1"; then
    echo "Port $1 is in use; choose another with KAFKA_PORT." >&2
    exit 1
  fi
  mkdir -p "$dir" && cd "$dir" && dir=.
  if [[ ! -f data/meta.properties ]]; then
    configure "$1" >server.properties
    "${java[@]}" kafka.tools.StorageTool format -c server.properties -t "$(od -An -N11 -tx1 /dev/urandom | tr -d " ")" >log 2>&1 || fail
  fi
  : >log
  nohup "${java[@]}" kafka.Kafka server.properties </dev/null >>log 2>&1 &
  echo $! >pid
  until grep -q 'Kafka Server started' log; do
    sleep 0.2
    running || fail
  done
  echo "Kafka runs on 127.0.0.1:$1."
}

fail() {
  tail -n 20 log >&2
  exit 1
}

stop() {
  if running; then kill -9 "$(<"$dir/pid")"; fi
  while running; do sleep 0.1; done
  [[ ! -f $dir/server.properties ]] || rm -rf "$dir"
}

"$action" "${3:-}"
