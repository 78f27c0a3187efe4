# shellcheck shell=bash disable=SC2154,SC2032,SC2033
# A Compose project of the test's own: its name, ports, commands and removal.

step() { say "[${SECONDS}s] $*"; }

# Lets the manual's commands run as they are written, whichever Compose this machine has.
docker() {
  if [ "$1" = compose ]; then command "${compose[@]}" "${@:2}"; else command docker "$@"; fi
}

free_port() {
  local port
  while port=$((20000 + RANDOM % 10000)) && (: <"/dev/tcp/127.0.0.1/$port") 2>/dev/null; do :; done
  echo "$port"
}

prepare_stack() {
  command docker info >/dev/null || fail "this test needs a Docker engine"
  read -ra compose <<<"${WORLDKEEP_TEST_COMPOSE:-docker compose}"
  if [ -z "${WORLDKEEP_TEST_COMPOSE:-}" ] && ! docker compose version >/dev/null 2>&1; then compose=(docker-compose); fi
  docker compose version --short || fail "this test needs Docker Compose"

  # The caller's own settings must not lead the test to the caller's own cluster.
  unset COMPOSE_FILE COMPOSE_PROFILES GATEWAY_BIND GATEWAY_NAMES OTLP_ENDPOINT SHARDS
  scratch=$(mktemp -d /tmp/worldkeep-compose.XXXXXX)
  project=worldkeep-test-$$
  network=${project}_default
  GATEWAY_PORT=$(free_port)
  PROMETHEUS_PORT=$(free_port)
  export COMPOSE_PROJECT_NAME=$project WORLDKEEP_IMAGE=$project:local GATEWAY_PORT PROMETHEUS_PORT
  export COMPOSE_HTTP_TIMEOUT=300
  # A failure is reported to the real standard error, wherever the failed command's was sent.
  exec 3>&1 4>&2
  trap 'clean_up >&3 2>&4' EXIT
  trap 'exit 130' INT TERM HUP
}

# The manual writes files beside docker-compose.yml, so it runs in a copy of the checkout.
enter_copy() {
  umask 022
  mkdir "$scratch/checkout"
  git ls-files -z --cached --others --exclude-standard -- . ':!.env' ':!docker-compose.override.yml' ':!maps' |
    tar --null --files-from - --ignore-failed-read --mode a+rX -c | tar -C "$scratch/checkout" -x
  cd "$scratch/checkout" || exit
}

clean_up() {
  local status=$? ours=(--quiet --filter "label=com.docker.compose.project=$project") container
  set +e
  if [ "$status" != 0 ]; then
    for container in $(docker ps --all "${ours[@]}"); do
      docker inspect --format '==== {{.Name}} {{.Config.Hostname}}: {{.State.Status}}' "$container"
      docker logs --tail 25 "$container" 2>&1
    done
    tail -n 40 "$scratch/said" "$scratch/status" 2>/dev/null
    say "FAILED"
  fi >&2
  {
    docker ps --all "${ours[@]}" | xargs -r docker rm --force --volumes
    docker network ls "${ours[@]}" | xargs -r docker network rm
    docker volume ls "${ours[@]}" | xargs -r docker volume rm
    docker rmi "$WORLDKEEP_IMAGE"
    # The build stage, and stand-ins that newer ones replaced.
    docker image prune --force --filter "label=$stand_in"
  } >/dev/null 2>&1
  rm -rf "$scratch"
  exit "$status"
}

# quietly COMMAND...: keeps what it says in $scratch/said, which a failure shows.
quietly() { "$@" >"$scratch/said" 2>&1 </dev/null; }

# blocks HEADING LANGUAGE: the code under that heading of the manual.
blocks() {
  awk -v heading="## $1" -v fence="\`\`\`$2" '
    /^## / { within = $0 == heading }
    /^```$/ { code = 0 }
    code { print }
    within && $0 == fence { code = 1 }' docs/compose.md
}

# manual HEADING [SED_SCRIPT]: runs that section's commands in this shell, on the test's port.
manual() {
  blocks "$1" sh | sed -e "s/localhost:7400/localhost:$GATEWAY_PORT/" -e "${2:-}" >"$scratch/section"
  [ -s "$scratch/section" ] || fail "docs/compose.md has no commands under '$1'"
  quietly . "$scratch/section"
}

# containers [SERVICE]: the ids of those that run.
containers() {
  docker ps --quiet --filter "label=com.docker.compose.project=$project" \
    --filter "label=com.docker.compose.service${1:+=$1}"
}

# extra ARGS...: `docker run`, for a container that is removed with the project.
extra() { docker run --label "com.docker.compose.project=$project" "$@"; }

# eventually WHAT COMMAND...
eventually() {
  local deadline=$((SECONDS + 120))
  until "${@:2}"; do
    [ "$SECONDS" -lt "$deadline" ] || fail "gave up waiting until $1"
    sleep 1
  done
}

address_of() { docker inspect --format '{{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}' "$1"; }

cut_off() {
  former_address=$(address_of "$1")
  docker network disconnect "$network" "$1"
}

# reconnect_elsewhere CONTAINER NAME: at another address, since idle containers take addresses until one has its old one.
reconnect_elsewhere() {
  local idle
  while idle=$(extra --detach --network "$network" "$RUNTIME_IMAGE" sleep infinity); do
    idlers+=("$idle")
    [ "$(address_of "$idle")" != "$former_address" ] || break
    [ "${#idlers[@]}" -lt 20 ] || fail "no container was given the address $former_address"
  done
  docker network connect --alias "$2" "$network" "$1"
  [ "$(address_of "$1")" != "$former_address" ] || fail "$2 kept its address"
  docker rm --force "${idlers[@]}" >/dev/null
  idlers=()
}
