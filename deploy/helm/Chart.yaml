apiVersion: v2
name: worldkeep
description: A world server for multiplayer survival games, with one map on many shards
type: application
version: 0.1.0
appVersion: "0.1.0"
# The first with a `sleep` hook that needs no program in the image.
kubeVersion: ">=1.30.0-0"
