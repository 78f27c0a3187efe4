# shellcheck shell=sh
# Starts Postgres, after making the database if there is none. Of the image it needs only the programs and the user.
# Arguments go to the server.
set -eu
data=/var/lib/postgresql/data/world

# alone FOLDER: runs the statements on standard input, with no port open. A failed one is not logged: it may
# hold the password.
alone() {
  postgres --single -D "$1" -c exit_on_error=on -c log_min_error_statement=panic postgres >/dev/null
}

# Made aside and renamed, so that a first start that is cut short leaves nothing half made.
if [ ! -d "$data" ]; then
  rm -rf "$data.new"
  initdb --pgdata "$data.new" --encoding UTF8 --locale C --data-checksums --auth reject --no-instructions
  alone "$data.new" <<END
CREATE ROLE worldkeep LOGIN
CREATE DATABASE worldkeep OWNER worldkeep
END
  mv "$data.new" "$data"
fi

# At every start, so that the world outlives the loss or change of its password.
alone "$data" <<END
ALTER ROLE worldkeep PASSWORD '$(sed "s/'/''/g" /keys/postgres/password)'
END

exec postgres -D "$data" -c listen_addresses='*' -c unix_socket_directories=/tmp \
  -c hba_file=/etc/worldkeep/pg_hba.conf -c ssl=on -c ssl_cert_file=/keys/cert.pem -c ssl_key_file=/keys/postgres/key.pem "$@"
