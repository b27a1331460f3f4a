# Hands every alert to the Kairos on the same machine: a laptop's own, or a fleet's central one.
# The waits are short because Kairos does the grouping, the quiet hours and the cool-downs.
route:
  receiver: kairos
  group_by: [alertname, host, instance]
  group_wait: 1s
  group_interval: 10s
  # Kairos takes a repeat as proof that the alert still fires, and tells no one again.
  repeat_interval: 1h

receivers:
  - name: kairos
    webhook_configs:
      - url: http://127.0.0.1:24767/webhook
        send_resolved: true
        http_config:
          authorization:
            # A copy of that Kairos's `ingest-token`, beside this file.
            credentials_file: ingest-token
