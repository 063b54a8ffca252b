apiVersion: 1
providers:
  - {name: ricecount, type: file, options: {path: /dashboards}}
