image:
  # Build the Dockerfile, and push it where the cluster can pull it.
  repository: jamwatch
  # By default, the version of the chart.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []
nodeSelector: {}
tolerations: []

# The real RIC's E2 termination. The cluster's nodes need SCTP.
e2Address: service-ricplt-e2term-sctp-alpha.ricplt:36422
# For a cluster with no RIC: run the stand-in platform under OSC's Service names. Install the release in ricplt.
standIn: false

# JAMWATCH_SIM_* settings, in lower case and without the prefix; see docs/settings.md.
settings:
  scenario: demo
  loop: true
# A claim to mount at /logs, for settings.log.
logsClaim: ""

resources:
  requests: {cpu: 100m, memory: 384Mi}
  limits: {memory: 2Gi}

networkPolicy:
  enabled: true
  # These reach the stand-in platform, which like the real one has no authentication.
  clientNamespaces: [ricxapp, nonrtric]
