# Prometheus, Alertmanager and Grafana beside a Kairos that runs on the host. See docs/prometheus.md.
# They share the host's network, since Kairos listens on loopback, and listen on loopback themselves.
name: kairos

services:
  prometheus:
    image: prom/prometheus:v3.5.0
    network_mode: host
    restart: unless-stopped
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --web.listen-address=127.0.0.1:9090
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus

  alertmanager:
    image: prom/alertmanager:v0.28.1
    network_mode: host
    restart: unless-stopped
    # As you, who alone may read the token.
    user: ${KAIROS_UID:?set it to the output of id -u}
    command:
      - --config.file=/etc/alertmanager/alertmanager.yml
      - --storage.path=/tmp/alertmanager
      - --web.listen-address=127.0.0.1:9093
      - --cluster.listen-address=
    volumes:
      - ./alertmanager:/etc/alertmanager:ro

  grafana:
    image: grafana/grafana:12.1.0
    network_mode: host
    restart: unless-stopped
    environment:
      GF_SERVER_HTTP_ADDR: 127.0.0.1
      # With Grafana's default, any local user could sign in and have it send the token away.
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it to a password for the user admin}
      KAIROS_INGEST_TOKEN: ${KAIROS_INGEST_TOKEN:?set it to the content of the ingest-token file}
    volumes:
      - ../grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ../grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./grafana:/etc/grafana/provisioning/alerting:ro
      - ../grafana/dashboards:/etc/grafana/kairos:ro
      - grafana:/var/lib/grafana

volumes:
  prometheus:
  grafana:
