# shellcheck shell=sh
# Starts Redis. Its settings come on standard input, which keeps the password off the command line.
set -eu
password=$(cat /keys/redis/password)

exec redis-server - <<END
port 0
tls-port 6379
tls-cert-file /keys/cert.pem
tls-key-file /keys/redis/key.pem
tls-auth-clients no
requirepass "$password"
save ""
maxmemory 256mb
maxmemory-policy volatile-ttl
END
