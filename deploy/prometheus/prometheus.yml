# Prometheus on the machine that Kairos watches. To extend your own file, copy the scrape job.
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
  # On loopback, /metrics needs no token.
  - job_name: kairos
    static_configs:
      - targets: ["127.0.0.1:24767"]
