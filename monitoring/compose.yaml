# bentoml containerize ricecount:latest --image-tag ricecount:latest
# RICECOUNT_TOKEN=... GRAFANA_PASSWORD=... docker compose -f monitoring/compose.yaml up
services:
  ricecount:
    image: ricecount:latest
    pull_policy: never # it is built here; an image of this name in a registry would be a stranger's
    restart: unless-stopped # in a container, BentoML leaves replacing a dead worker to this
    stop_grace_period: 2m
    environment:
      RICECOUNT_TOKEN: ${RICECOUNT_TOKEN:?set a token for the service}
      # To watch for drift, add this and the volume:
      # RICECOUNT_BASELINE: /baseline.json
    # volumes: ["../baseline.json:/baseline.json:ro"]
    ports: ["127.0.0.1:3000:3000"]

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --web.cors.origin=^$$ # or any site's page could read the metrics
      - --web.user-assets=/etc/prometheus/dashboards
    secrets: [token]
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./rules.yml:/etc/prometheus/rules.yml:ro
      - ./dashboards:/etc/prometheus/dashboards:ro
      - prometheus:/prometheus
    ports: ["127.0.0.1:9090:9090"]

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set a password for Grafana's admin}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /dashboards/ricecount.json
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_PLUGINS_PUBLIC_KEY_RETRIEVAL_DISABLED: "true"
      GF_SECURITY_DISABLE_GRAVATAR: "true"
    volumes:
      - ./grafana:/etc/grafana/provisioning:ro
      - ./dashboards:/dashboards:ro
    ports: ["127.0.0.1:3001:3000"]

secrets:
  token:
    environment: RICECOUNT_TOKEN

volumes:
  prometheus:
