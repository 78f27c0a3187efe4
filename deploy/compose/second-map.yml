# Gives the map `arena` two shards of its own. Copy this to docker-compose.override.yml, beside docker-compose.yml.

services:
  shard-arena:
    extends: {file: deploy/compose/common.yml, service: shard}
    environment: {WORLDKEEP_MAP: arena}
    deploy: {replicas: 2}
    depends_on: [persistence]
