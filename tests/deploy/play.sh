# shellcheck shell=bash disable=SC2154
# Bots, and the test of whether the world is well. Both come from outside, as players do: by the published port, with
# the manual's token and CA certificate.

played=()

# outside [DOCKER_OPTION...] -- WORLDKEEP_ARGUMENT...
outside() {
  local options=()
  while [ "$1" != -- ]; do options+=("$1") && shift; done
  extra --network host --user "$(id -u):$(id -g)" --volume "$PWD:/here" --workdir /here \
    --env "WORLDKEEP_ADDR=localhost:$GATEWAY_PORT" --env WORLDKEEP_TLS_CA=ca.pem --env "WORLDKEEP_TOKEN=$token" \
    "${options[@]}" "$WORLDKEEP_IMAGE" "${@:2}"
}

start_bots() {
  local map
  for map; do
    : >"$map.jsonl"
    outside --detach --name "$project-bots-$map" -- \
      bots --map "$map" --players 8 --rate 3 --duration 2h --record "$map.jsonl" --json >/dev/null
    played+=("$map")
  done
  bots_progress
}

stop_bots() {
  local map
  for map in "${played[@]}"; do
    docker stop --time 60 "$project-bots-$map" >/dev/null
    [ "$(docker wait "$project-bots-$map")" = 0 ] || fail "the bots of $map failed"
    say "bots of $map: $(docker logs "$project-bots-$map" 2>/dev/null | jq -c '{acknowledged, errors, region_crossings}')"
  done
  cat "${played[@]/%/.jsonl}" >record.jsonl
  played=()
}

has_lines() { [ "$(wc -l <"$1")" -ge "$2" ]; }

bots_progress() {
  local map goals=()
  for map in "${played[@]}"; do goals+=($(($(wc -l <"$map.jsonl") + 20))); done
  for map in "${!played[@]}"; do
    eventually "the bots of ${played[map]} play on" has_lines "${played[map]}.jsonl" "${goals[map]}"
  done
}

# is_served MAP=SHARDS...: whether each map has power, and just so many live shards hold all of its regions.
is_served() {
  local wanted
  outside --rm -- status --json >"$scratch/status" 2>&1 || return
  for wanted; do
    jq -e --arg name "${wanted%=*}" --argjson shards "${wanted#*=}" '
      .maps[] | select(.name == $name)
      | .unserved_regions == 0 and .power != null and ([.shares[] | select(.regions > 0)] | length) == $shards
    ' "$scratch/status" >/dev/null || return
  done
}

are_healthy() {
  ! docker ps --filter "label=com.docker.compose.project=$project" --format '{{.Status}}' |
    grep -E 'unhealthy|starting|Restarting' >/dev/null
}

# settled MAP=SHARDS...
settled() {
  eventually "the maps are served as $*" is_served "$@"
  eventually "every container is healthy" are_healthy
  bots_progress
}

audit() {
  quietly outside --rm -- audit --record record.jsonl --json
  jq -e --argjson recorded "$(wc -l <record.jsonl)" '
    $recorded > 0 and .checked_actions == $recorded and .items > 0
    and [.duplicated, .missing, .lost_actions, .unverifiable_actions] == [0, 0, 0, 0]
  ' "$scratch/said" >/dev/null || fail "the audit is not clean"
  say "audit: $(jq -c '{items, checked_actions, duplicated, missing, lost_actions}' "$scratch/said")"
}
