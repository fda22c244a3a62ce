# Prometheus rules for the xApp and the rApp. docs/runbook.md says what to do about each alert.
groups:
  - name: jamwatch-detection
    rules:
      - alert: JamwatchJamming
        # The second term catches an incident that opened and ended between two scrapes. Both honour silences.
        # A jammer's cells are spread over the shards, so their sum makes one alert.
        expr: >-
          sum without (instance, pod) (jamwatch_xapp_alarms{kind="jamming"}) > 0
          or sum without (instance, pod) (increase(jamwatch_xapp_alarms_raised_total{kind="jamming"}[2m])) > 0
        labels: {severity: critical}
        annotations: {summary: Jamming is suspected.}
      - alert: JamwatchTelemetryLost
        expr: jamwatch_xapp_alarms{kind="telemetry"} > 0
        for: 1m
        labels: {severity: warning}
        annotations: {summary: "{{ $value }} cells have lost their node, subscription or feed."}
      - alert: JamwatchCellsBlind
        expr: jamwatch_xapp_cells{state="blind"} > 0
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "{{ $value }} cells report nothing that could show jamming."}
      - alert: JamwatchNodesUnwatched
        expr: sum without (state) (jamwatch_xapp_nodes{state=~"failed|unusable"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $value }} connected nodes cannot be subscribed to."}
      - alert: JamwatchWatchingNothing
        expr: sum(jamwatch_xapp_nodes{state="subscribed"} or jamwatch_xapp_feeds{state="receiving"}) == 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "No node is subscribed to, and no feed is received."}
      - alert: JamwatchFeedsDown
        expr: sum without (state) (jamwatch_xapp_feeds{state=~"waiting|lost"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $value }} feeds give no metrics."}
      - alert: JamwatchHearingNothing
        # A wrong slice, or a route that leads nowhere, gives sound subscriptions and no reports.
        expr: jamwatch_xapp_nodes{state="subscribed"} > 0 and ignoring (state) rate(jamwatch_xapp_reports_total[5m]) == 0
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "{{ $value }} nodes are subscribed to, and none reports a UE."}
  - name: jamwatch-xapp
    rules:
      - alert: JamwatchXappDown
        expr: absent(jamwatch_xapp_ues) or (up == 0 and on (job, instance) max_over_time(jamwatch_xapp_ues[1d]))
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "An xApp is down, so jamming goes unseen."}
      - alert: JamwatchLosingReports
        expr: >-
          rate(jamwatch_xapp_dropped_indications_total{reason=~"overload|malformed|fault"}[5m]) > 0
          or rate(jamwatch_xapp_refused_reports_total[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: Reports are being dropped or refused.}
      - alert: JamwatchSlow
        expr: histogram_quantile(0.99, rate(jamwatch_xapp_decision_latency_seconds_bucket[5m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations: {summary: Decisions take over 100 ms.}
      - alert: JamwatchPlatformPartDown
        expr: jamwatch_xapp_part_up == 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "The RIC's {{ $labels.part }} does not answer."}
      - alert: JamwatchStateNotSaved
        expr: jamwatch_xapp_state_saving == 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: A restart now would lose baselines and incidents.}
      - alert: JamwatchNoticesStuck
        expr: jamwatch_xapp_notices_pending > 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "The {{ $labels.destination }} is not taking notices."}
      - alert: JamwatchShardsDisagree
        expr: max(jamwatch_xapp_policy_revision) != min(jamwatch_xapp_policy_revision)
        for: 5m
        labels: {severity: warning}
        annotations: {summary: Shards run different policy revisions.}
      - alert: JamwatchModelOverrulesSem
        expr: jamwatch_xapp_model_overruled_cells > 0
        labels: {severity: warning}
        annotations: {summary: "A learned model calls clean what SEM takes for jamming in {{ $value }} cells."}
      - alert: JamwatchModelNotDeciding
        expr: sum by (state) (jamwatch_xapp_model_cells{mode="deciding",state!~"running|loading"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "SEM decides in place of a learned model in {{ $value }} cells: {{ $labels.state }}."}
  - name: jamwatch-rapp
    rules:
      - alert: JamwatchNotRecording
        expr: jamwatch_rapp_recording_ok == 0 or jamwatch_rapp_xapp_up == 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "The rApp is not recording, so this time cannot be labelled."}
      - alert: JamwatchRecordingsAtRisk
        expr: >-
          jamwatch_rapp_housekeeping_ok == 0 or jamwatch_rapp_damaged_files > 0
          or jamwatch_rapp_labelled_bytes > 0.9 * jamwatch_rapp_labelled_limit_bytes
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "Recordings are damaged, cannot be cleared away, or leave little room for labels."}
      - alert: JamwatchRolloutStuck
        expr: jamwatch_rapp_unconfirmed_revision_age_seconds > 300
        labels: {severity: warning}
        annotations: {summary: An xApp has not confirmed a policy.}
