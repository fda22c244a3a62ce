image:
  # Build the Dockerfile, and push it where the cluster can pull it.
  repository: jamwatch
  # By default, the version of the chart.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []
nodeSelector: {}
tolerations: []

# The application manager derives Service names from these two, and its routes always say ricxapp.
name: jamwatch
namespace: ricxapp
# xApps that split the E2 nodes between them. More than one needs Redis.
shards: 1

# JAMWATCH_XAPP_* settings, in lower case and without the prefix; see docs/settings.md.
settings:
  appmgr_url: http://service-ricplt-appmgr-http.ricplt:8080
  submgr_url: http://service-ricplt-submgr-http.ricplt:8088
  e2mgr_url: http://service-ricplt-e2mgr-http.ricplt:3800
  a1_url: http://service-ricplt-a1mediator-http.ricplt:10000
  alarm_url: http://service-ricplt-alarmmanager-http.ricplt:8080
  rapp_url: http://jamwatch-rapp.nonrtric:8090
# A Secret of further variables, such as JAMWATCH_XAPP_WEBHOOK_URL.
envFromSecret: ""

# For the gNBs' own metrics, which settings.feeds lists; see docs/feeds.md.
feeds:
  # Of the Service NAME-feeds, to which srsRAN sends for a srsran+udp://0.0.0.0:PORT feed.
  serviceType: ClusterIP
  # Who may send to it, as NetworkPolicy peers. Datagrams have no authentication.
  senders: []
  # For oai+file feeds: a volume's source, such as {persistentVolumeClaim: {claimName: oai-logs}}, read at /var/feeds.
  volume: {}

redis:
  # With no host, the state is only on the volume.
  host: service-ricplt-dbaas-tcp.ricplt
  # The RIC's DBAAS_* variables, with Sentinel's if it has them. Used where it exists, and with a host.
  configMap: dbaas-appconfig

# The RIC's Redis keeps nothing on disk, so each shard also keeps its state here. With neither a class nor a path, that
# is an emptyDir, which outlives the container but not the pod.
volume:
  size: 2Gi
  # A cluster from OSC's installer has none: use localPath there.
  storageClass: ""
  # Instead of a storage class: an existing folder, and the kubernetes.io/hostname of the node that has it.
  # Every shard then runs on that node.
  localPath: ""
  localNode: ""

# A Secret with admin-token and read-token. By default the chart makes NAME-xapp-tokens, and upgrades keep it.
# Set it if you deploy what "helm template" prints, since that cannot read the old tokens back.
tokensSecret: ""
# A kubernetes.io/tls Secret. It turns TLS on for gRPC, and moves the API to port 8443.
tlsSecret: ""
# If settings.rapp_url is https: a Secret with the ca.crt to trust.
rappCaSecret: ""

resources:
  requests: {cpu: 500m, memory: 512Mi}
  # No CPU limit: throttling would delay decisions.
  limits: {memory: 2Gi}

networkPolicy:
  enabled: true
  # These reach RMR, which has no authentication, and the callbacks and metrics.
  platformNamespaces: [ricplt]
  # These reach the API, gRPC and metrics.
  clientNamespaces: [nonrtric, monitoring]

monitoring:
  # The alert rules, as a PrometheusRule for the Prometheus operator.
  rules: false
  # The dashboard, as a ConfigMap for Grafana's sidecar.
  dashboard: false
  labels: {}
