# For `promtool test rules`. Each fault must raise its alert, and a healthy xApp none.
rule_files: [../../helm/jamwatch-xapp/files/alerts.yml]
tests:
  - name: a healthy day, with a silenced incident, a suspect cell and a short restart of the E2 manager, beside two CUs
    interval: 1m
    input_series:
      - {series: 'up{job="j",instance="a"}', values: 1x60}
      - {series: 'up{job="j",instance="another program"}', values: 0x60}
      - {series: 'jamwatch_xapp_ues{job="j",instance="a"}', values: 3x60}
      - {series: 'jamwatch_xapp_cells{state="jammed"}', values: 1x60}
      - {series: 'jamwatch_xapp_cells{state="suspect"}', values: 1x60}
      - {series: jamwatch_xapp_suspect_spells_total, values: 0+1x60}
      - {series: 'jamwatch_xapp_alarms{kind="jamming"}', values: 0x60}
      - {series: 'jamwatch_xapp_alarms_raised_total{kind="jamming"}', values: 4x60}
      - {series: 'jamwatch_xapp_nodes{state="subscribed"}', values: 1x60}
      - {series: 'jamwatch_xapp_nodes{state="no_radio"}', values: 2x60}
      - {series: jamwatch_xapp_reports_total, values: 0+180x60}
      - {series: 'jamwatch_xapp_model_cells{mode="deciding",state="running"}', values: 1x60}
      - {series: 'jamwatch_xapp_part_up{part="e2mgr"}', values: 1x37 0 0 0 0 1x20}
      - {series: 'jamwatch_xapp_dropped_indications_total{reason="first_report"}', values: 0+1x60}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 41m, exp_samples: []}

  - name: an incident pages at once, even if it was over between two scrapes
    interval: 1m
    input_series:
      - {series: 'jamwatch_xapp_alarms{kind="jamming"}', values: 0 1 0x20}
      - {series: 'jamwatch_xapp_alarms_raised_total{kind="jamming"}', values: 0 1x8 2x10}
    alert_rule_test:
      - &jamming
        eval_time: 1m
        alertname: JamwatchJamming
        exp_alerts:
          - {exp_labels: {severity: critical, kind: jamming}, exp_annotations: {summary: Jamming is suspected.}}
      - {eval_time: 8m, alertname: JamwatchJamming, exp_alerts: []}
      - {<<: *jamming, eval_time: 10m}

  - name: a jammer that two shards hear is one alert
    interval: 1m
    input_series:
      - {series: 'jamwatch_xapp_alarms{kind="jamming", instance="a", pod="xapp-0"}', values: 0 12}
      - {series: 'jamwatch_xapp_alarms{kind="jamming", instance="b", pod="xapp-1"}', values: 0 18}
    alert_rule_test:
      - *jamming

  - name: an xApp that was never seen
    interval: 1m
    input_series: []
    promql_expr_test:
      - expr: ALERTS{alertstate="firing"}
        eval_time: 5m
        exp_samples: [{labels: 'ALERTS{alertname="JamwatchXappDown",alertstate="firing",severity="critical"}', value: 1}]

  - name: a wrong slice
    interval: 1m
    input_series:
      - {series: 'jamwatch_xapp_nodes{instance="a",state="subscribed"}', values: 2x60}
      - {series: 'jamwatch_xapp_reports_total{instance="a"}', values: 0x60}
    alert_rule_test:
      - eval_time: 35m
        alertname: JamwatchHearingNothing
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, state: subscribed}
            exp_annotations: {summary: "2 nodes are subscribed to, and none reports a UE."}

  - name: feeds in place of nodes, one of them lost
    interval: 1m
    input_series:
      - {series: 'jamwatch_xapp_ues{instance="a"}', values: 3x60}
      - {series: 'jamwatch_xapp_nodes{instance="a",state="subscribed"}', values: 0x60}
      - {series: 'jamwatch_xapp_feeds{instance="a",state="receiving"}', values: 1x60}
      - {series: 'jamwatch_xapp_feeds{instance="a",state="lost"}', values: 1x60}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="JamwatchFeedsDown"}', value: 1}

  - name: every fault at once
    interval: 1m
    input_series:
      - {series: 'jamwatch_xapp_ues{job="j",instance="a"}', values: 3x60}
      - {series: 'jamwatch_xapp_ues{job="j",instance="b"}', values: 3x5 stale}
      - {series: 'up{job="j",instance="b"}', values: 1x5 0x55}
      - {series: 'jamwatch_xapp_alarms{kind="telemetry"}', values: 1x60}
      - {series: 'jamwatch_xapp_cells{state="blind"}', values: 1x60}
      - {series: 'jamwatch_xapp_nodes{state="failed"}', values: 1x60}
      - {series: 'jamwatch_xapp_nodes{state="subscribed"}', values: 0x60}
      - {series: 'jamwatch_xapp_dropped_indications_total{reason="overload"}', values: 0+9x60}
      - {series: 'jamwatch_xapp_decision_latency_seconds_bucket{le="0.1"}', values: 0+90x60}
      - {series: 'jamwatch_xapp_decision_latency_seconds_bucket{le="1.0"}', values: 0+100x60}
      - {series: 'jamwatch_xapp_decision_latency_seconds_bucket{le="+Inf"}', values: 0+100x60}
      - {series: 'jamwatch_xapp_part_up{part="submgr"}', values: 0x60}
      - {series: jamwatch_xapp_state_saving, values: 0x60}
      - {series: 'jamwatch_xapp_notices_pending{destination="webhook"}', values: 2x60}
      - {series: 'jamwatch_xapp_policy_revision{instance="a"}', values: 1x60}
      - {series: 'jamwatch_xapp_policy_revision{instance="c"}', values: 2x60}
      - {series: 'jamwatch_xapp_model_cells{mode="deciding",state="load_error"}', values: 1x60}
      - {series: jamwatch_xapp_model_overruled_cells, values: 1x60}
      - {series: jamwatch_rapp_recording_ok, values: 0x60}
      - {series: jamwatch_rapp_damaged_files, values: 1x60}
      - {series: jamwatch_rapp_unconfirmed_revision_age_seconds, values: 0+60x60}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="JamwatchTelemetryLost"}', value: 1}
          - {labels: '{alertname="JamwatchCellsBlind"}', value: 1}
          - {labels: '{alertname="JamwatchNodesUnwatched"}', value: 1}
          - {labels: '{alertname="JamwatchWatchingNothing"}', value: 1}
          - {labels: '{alertname="JamwatchXappDown"}', value: 1}
          - {labels: '{alertname="JamwatchLosingReports"}', value: 1}
          - {labels: '{alertname="JamwatchSlow"}', value: 1}
          - {labels: '{alertname="JamwatchPlatformPartDown"}', value: 1}
          - {labels: '{alertname="JamwatchStateNotSaved"}', value: 1}
          - {labels: '{alertname="JamwatchNoticesStuck"}', value: 1}
          - {labels: '{alertname="JamwatchShardsDisagree"}', value: 1}
          - {labels: '{alertname="JamwatchNotRecording"}', value: 1}
          - {labels: '{alertname="JamwatchRecordingsAtRisk"}', value: 1}
          - {labels: '{alertname="JamwatchRolloutStuck"}', value: 1}
          - {labels: '{alertname="JamwatchModelNotDeciding"}', value: 1}
          - {labels: '{alertname="JamwatchModelOverrulesSem"}', value: 1}
