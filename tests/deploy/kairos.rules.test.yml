rule_files:
  - ../../deploy/prometheus/kairos.rules.yml
evaluation_interval: 1m

tests:
  - name: one missed scrape is no alert, and a second is
    interval: 1m
    input_series:
      - {series: 'up{job="kairos", instance="a"}', values: 1 0 1 0 0}
      - {series: 'up{job="other", instance="b"}', values: 0x4}
    alert_rule_test:
      - {eval_time: 3m, alertname: KairosDown, exp_alerts: []}
      - eval_time: 4m
        alertname: KairosDown
        exp_alerts:
          - exp_labels: {severity: high, job: kairos, instance: a}
            exp_annotations:
              summary: Kairos on a is down
              description: No session there is watched or asked.
              advice: Check the host, then run `kairos doctor` on it.

  - name: two stalled loops are one alert
    interval: 1m
    input_series:
      - {series: 'kairos_loop_stalled{job="kairos", instance="a", loop="rules"}', values: 0 1x3}
      - {series: 'kairos_loop_stalled{job="kairos", instance="a", loop="asks"}', values: 0 1x3}
      - {series: 'kairos_loop_stalled{job="kairos", instance="b", loop="asks"}', values: 0x4}
    alert_rule_test:
      - {eval_time: 2m, alertname: KairosStalled, exp_alerts: []}
      - eval_time: 3m
        alertname: KairosStalled
        exp_alerts:
          - exp_labels: {severity: high, job: kairos, instance: a}
            exp_annotations:
              summary: Kairos on a has stalled
              description: It answers, but one of its loops is overdue or keeps failing.
              advice: Run `kairos doctor` on the host to see which.

  - name: each kind of degradation fires after ten minutes
    interval: 1m
    input_series:
      - {series: 'kairos_database_degraded{instance="a", database="history"}', values: 1x10}
      - {series: 'kairos_forwarding_failing{instance="b"}', values: 2x10}
      - {series: 'kairos_collector_success{instance="c", collector="mounts"}', values: 0x10}
      - {series: 'kairos_collector_success{instance="d", collector="mounts"}', values: 1x10}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 9m, exp_samples: []}
      - expr: 'count by (instance) (ALERTS{alertname="KairosDegraded", alertstate="firing"})'
        eval_time: 10m
        exp_samples:
          - {labels: '{instance="a"}', value: 1}
          - {labels: '{instance="b"}', value: 1}
          - {labels: '{instance="c"}', value: 1}
