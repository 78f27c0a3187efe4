apiVersion: 1

providers:
  - name: worldkeep
    type: file
    options:
      path: /etc/observability
