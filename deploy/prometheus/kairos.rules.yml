# Only what Kairos cannot say about itself. It judges sessions and disks on its own.
groups:
  - name: kairos
    rules:
      - alert: KairosDown
        expr: up{job="kairos"} == 0
        for: 1m
        labels:
          severity: high
        annotations:
          summary: "Kairos on {{ $labels.instance }} is down"
          description: No session there is watched or asked.
          advice: Check the host, then run `kairos doctor` on it.

      - alert: KairosStalled
        expr: max by (job, instance) (kairos_loop_stalled) == 1
        for: 2m
        labels:
          severity: high
        annotations:
          summary: "Kairos on {{ $labels.instance }} has stalled"
          description: It answers, but one of its loops is overdue or keeps failing.
          advice: Run `kairos doctor` on the host to see which.

      - alert: KairosDegraded
        expr: >-
          max by (job, instance) (kairos_database_degraded) == 1
          or max by (job, instance) (kairos_forwarding_failing) > 0
          or max by (job, instance) (1 - kairos_collector_success) == 1
        for: 10m
        labels:
          severity: medium
        annotations:
          summary: "Kairos on {{ $labels.instance }} is degraded"
          description: It cannot store its state, forward its alerts, or take some measurement.
          advice: Run `kairos doctor` on the host to see which.
