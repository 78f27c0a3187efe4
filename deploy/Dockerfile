# One image for every service and command. From the repository's root:
#
#   docker build -f deploy/Dockerfile -t worldkeep .

# The builder needs Rust, a C++ compiler and the public roots. The runtime needs /bin/sh, libstdc++, and a glibc
# that is no older than the builder's.
ARG RUST_IMAGE=rust:1.95-bookworm
ARG RUNTIME_IMAGE=debian:bookworm-slim

FROM ${RUST_IMAGE} AS build
WORKDIR /src
COPY . .
# No later build can use this layer's target folder, so its gigabytes are not kept.
RUN cargo build --release --locked --package worldkeep --bin worldkeep \
    && mv target/release/worldkeep /worldkeep \
    && rm -r target

FROM ${RUNTIME_IMAGE}
LABEL org.opencontainers.image.title=Worldkeep org.opencontainers.image.licenses=Apache-2.0
RUN echo 'worldkeep:x:10001:10001::/var/lib/worldkeep:/usr/sbin/nologin' >> /etc/passwd \
    && echo 'worldkeep:x:10001:' >> /etc/group \
    && install -d -o 10001 -g 10001 /var/lib/worldkeep
# For a studio's JWKS, and for a hosted Postgres, Redis or collector.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY LICENSE /usr/share/doc/worldkeep/
COPY --from=build /worldkeep /usr/local/bin/
# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
WORKDIR /var/lib/worldkeep
ENTRYPOINT ["worldkeep"]
CMD ["--help"]
