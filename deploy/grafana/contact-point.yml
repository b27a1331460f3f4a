# For Grafana's provisioning/alerting folder. Choose the contact point in a notification policy.
apiVersion: 1
contactPoints:
  - orgId: 1
    name: Kairos
    receivers:
      - uid: kairos
        type: webhook
        settings:
          url: http://127.0.0.1:24767/webhook
          httpMethod: POST
          authorization_scheme: Bearer
          # Grafana reads it from its environment.
          authorization_credentials: $KAIROS_INGEST_TOKEN
