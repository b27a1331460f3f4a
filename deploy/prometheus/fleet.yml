# Prometheus for a fleet, on the central machine. Put three files beside this one:
#   hosts.yml      the hosts, as `[{targets: ["build-1.example.org:24767"]}]`
#   ingest-token   the ingest token that the hosts share
#   ca.pem         the certificate that signed theirs
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - kairos.rules.yml

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["127.0.0.1:9093"]

scrape_configs:
  - job_name: kairos
    scheme: https
    tls_config:
      ca_file: ca.pem
    authorization:
      credentials_file: ingest-token
    file_sd_configs:
      - files: [hosts.yml]
