apiVersion: 1
providers:
  - name: Kairos
    folder: Kairos
    type: file
    options:
      # Where grafana/dashboards is mounted or copied.
      path: /etc/grafana/kairos
