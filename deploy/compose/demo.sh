# shellcheck shell=sh
# Imports the demo into a world that has no map.
set -eu

# A gateway that has just started may not have reached persistence yet.
tries=30
until maps=$(worldkeep map list --json); do
  tries=$((tries - 1))
  [ "$tries" -gt 0 ] || exit 1
  sleep 1
done

case $maps in
  *'"name"'*) echo "the world has a map already" ;;
  *) worldkeep init /tmp/demo && worldkeep import map /tmp/demo ;;
esac
