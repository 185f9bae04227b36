# The servers that the tests use: Debian's nginx, tinyproxy, Chromium, PostgreSQL and PgBouncer. Sourced by .ci/run, which sets $scratch.

as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

# PostgreSQL refuses to run as root.
as_database_user() { if [ "$(id -u)" = 0 ]; then (cd / && runuser -u postgres -- "$@"); else "$@"; fi; }

install_servers() {
  local missing=() package
  for package in nginx-light tinyproxy-bin postgresql pgbouncer chromium fonts-noto-cjk; do
    dpkg-query -W -f='${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  if [ ${#missing[@]} -gt 0 ]; then
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
  fi
  postgres_bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
  export PATH="$postgres_bin:$PATH:/usr/sbin"
}

# Nest 12's command line needs a newer Node than the package does. Without micromamba its tests skip visibly.
install_node_24() {
  command -v micromamba >/dev/null || return 0
  micromamba create -y -q -p "$scratch/node-24" -c conda-forge nodejs=24
  export A2AT_TEST_NODE_24_BIN="$scratch/node-24/bin"
}

start_postgres() {
  local port
  port=$(node -e "const s = net.createServer().listen(0, '127.0.0.1', () => (console.log(String(s.address().port)), s.close()))")
  mkdir "$scratch/postgres"
  if [ "$(id -u)" = 0 ]; then chmod 755 "$scratch" && chown postgres "$scratch/postgres"; fi
  as_database_user "$postgres_bin/initdb" -D "$scratch/postgres" -U postgres -A trust -E UTF8 --no-locale --no-sync >/dev/null
  as_database_user "$postgres_bin/pg_ctl" -D "$scratch/postgres" -l "$scratch/postgres/log" -w start \
    -o "-p $port -c listen_addresses=127.0.0.1 -c unix_socket_directories='' -c max_connections=300 -c fsync=off"
  export A2AT_TEST_DATABASE_URL="postgres://postgres@127.0.0.1:$port/postgres"
}

stop_postgres() {
  if [ -f "$scratch/postgres/postmaster.pid" ]; then
    as_database_user "$postgres_bin/pg_ctl" -D "$scratch/postgres" -m immediate stop >/dev/null
  fi
}
