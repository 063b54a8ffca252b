# For compose.yaml. `ricecount monitor` uses it too, with its own target and token.
global:
  scrape_interval: 2s
  evaluation_interval: 2s

rule_files: [rules.yml]

scrape_configs:
  - job_name: ricecount
    authorization:
      credentials_file: /run/secrets/token
    static_configs:
      - targets: ["ricecount:3000"]
