# shellcheck shell=sh
# Makes the secrets that /authority lacks, and lays out in /keys what each container may read.
set -euf
umask 077

names="gateway postgres redis collector $(echo "$GATEWAY_NAMES" | tr , ' ')"
if [ "$names" != "$(cat /authority/names 2>/dev/null)" ]; then
  rm -f /authority/names /authority/cert.pem
fi
set --
for name in $names; do set -- "$@" --name "$name"; done
worldkeep keygen --out /authority "$@"
echo "$names" >/authority/names

# share FILE PLACE GROUP MODE: by renaming, since a running service may read the place at any time.
share() {
  install -m "$4" -g "$3" "/authority/$1" "/keys/$2.new"
  mv "/keys/$2.new" "/keys/$2"
}

# folder NAME GROUP: Postgres accepts a key that is root's and that only a group may read.
folder() {
  install -d -m 750 -g "$2" "/keys/$1"
  share key.pem "$1/key.pem" "$2" 640
}

share ca.pem ca.pem 0 644
share cert.pem cert.pem 0 644
folder services 10001
share secret services/secret 10001 640
folder postgres 10002
share postgres-password postgres/password 10002 640
folder redis 10003
share redis-password redis/password 10003 640
folder collector 10004
