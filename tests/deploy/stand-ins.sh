# shellcheck shell=bash disable=SC2154
# Makes stand-ins for the official images from Debian's packages, for an engine that can pull nothing. Each has what
# docker-compose.yml and the Dockerfile rely on: the original's programs, user, folders and volumes. Docker caches them.

stand_in=worldkeep-stand-in

# image NAME [CONTEXT]: builds the Dockerfile on standard input.
image() {
  local context=${2:-$(mktemp -d -p "$scratch")}
  cat >"$context/Dockerfile"
  docker build --force-rm --network host --label "$stand_in" --tag "$stand_in:$1" "$context" \
    >"$scratch/image.log" 2>&1 || { cat "$scratch/image.log" >&2; fail "cannot make the stand-in $1"; }
}

# with_packages PACKAGE...: the start of a Dockerfile.
with_packages() {
  echo "FROM $stand_in:debian"
  echo "RUN apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends $*" \
    "&& rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb"
}

debian_stand_in() {
  local root=$scratch/debian as_root=(env "PATH=$PATH:/usr/sbin")
  docker image inspect "$stand_in:debian" >/dev/null 2>&1 && return
  [ "$(id -u)" = 0 ] || as_root=(sudo "${as_root[@]}")
  [ -x /usr/sbin/debootstrap ] || from_debian debootstrap || fail "debootstrap is missing, and could not be installed"
  say "making a Debian image with debootstrap"
  "${as_root[@]}" debootstrap --variant=minbase bookworm "$root" >"$scratch/image.log" 2>&1 ||
    { cat "$scratch/image.log" >&2; fail "debootstrap failed"; }
  "${as_root[@]}" tar -C "$root" --exclude='*.deb' --exclude='./var/lib/apt/lists/*' --exclude='./usr/share/doc/*' \
    --exclude='./usr/share/locale/*' -c . |
    docker import --change 'ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin' \
      --change 'CMD ["bash"]' - "$stand_in:debian" >/dev/null
  "${as_root[@]}" rm -rf --one-file-system "$root"
}

# The official entrypoints are not used. These fail, to keep it so.
server_stand_ins() {
  image postgres <<END
$(with_packages postgresql-common)
RUN echo 'create_main_cluster = false' >>/etc/postgresql-common/createcluster.conf \
  && apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends postgresql-15 \
  && install -d -o postgres -g postgres -m 1777 /var/lib/postgresql/data
ENV PATH=\$PATH:/usr/lib/postgresql/15/bin PGDATA=/var/lib/postgresql/data
VOLUME /var/lib/postgresql/data
ENTRYPOINT ["false"]
CMD ["postgres"]
END
  image redis <<END
$(with_packages redis-server)
RUN install -d -o redis -g redis /data
VOLUME /data
WORKDIR /data
ENTRYPOINT ["false"]
CMD ["redis-server"]
END
  image prometheus <<END
$(with_packages prometheus)
RUN install -d -o nobody /prometheus
USER nobody
VOLUME /prometheus
WORKDIR /prometheus
ENTRYPOINT ["prometheus"]
END
}

grpcurl_stand_in() {
  local context=$scratch/grpcurl
  mkdir "$context" && cp "$(command -v grpcurl)" "$context"
  image grpcurl "$context" <<END
FROM $stand_in:debian
COPY grpcurl /usr/bin/
USER nobody
END
}

# This machine's toolchain, and the crates of Cargo.lock, so that the real build needs no network.
rust_stand_in() {
  local context=$scratch/rust toolchain
  toolchain=$(rustc --print sysroot)
  [ -x "$toolchain/bin/cargo" ] && [ "$toolchain" != /usr ] || fail "the builder needs a toolchain from rustup"
  mkdir -p "$context/local/bin" "$context/local/cargo"
  cp -a "$toolchain/bin/cargo" "$toolchain/bin/rustc" "$context/local/bin"
  cp -a "$toolchain/lib" "$context/local"
  cargo vendor --locked --quiet "$context/vendor" >/dev/null
  cat >"$context/local/cargo/config.toml" <<END
net.offline = true
source.crates-io.replace-with = "vendored"
source.vendored.directory = "/vendor"
END
  image rust "$context" <<END
$(with_packages ca-certificates)
RUN apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends g++ make
COPY local /usr/local
COPY vendor /vendor
ENV CARGO_HOME=/usr/local/cargo
END
  rm -r "$context"
}

# prebuilt_stand_in BINARY: a builder whose cargo only puts that binary in place.
prebuilt_stand_in() {
  local context=$scratch/prebuilt
  mkdir "$context" && cp "$1" "$context/prebuilt"
  printf '#!/bin/sh\nexec install -D /prebuilt target/release/worldkeep\n' >"$context/cargo"
  chmod +x "$context/cargo"
  image prebuilt "$context" <<END
$(with_packages ca-certificates)
COPY cargo /usr/local/bin/
COPY prebuilt /
END
  rm -r "$context"
}

# make_stand_ins [BINARY]: makes them all, and points docker-compose.yml at them.
make_stand_ins() {
  debian_stand_in
  server_stand_ins
  grpcurl_stand_in
  if [ -n "${1:-}" ]; then
    prebuilt_stand_in "$1"
    export RUST_IMAGE=$stand_in:prebuilt
  else
    rust_stand_in
    export RUST_IMAGE=$stand_in:rust
  fi
  export RUNTIME_IMAGE=$stand_in:debian POSTGRES_IMAGE=$stand_in:postgres REDIS_IMAGE=$stand_in:redis \
    GRPCURL_IMAGE=$stand_in:grpcurl PROMETHEUS_IMAGE=$stand_in:prometheus
}
