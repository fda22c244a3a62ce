image:
  # Build the Dockerfile, and push it where the cluster can pull it.
  repository: jamwatch
  # By default, the version of the chart.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []
nodeSelector: {}
tolerations: []

# The xApp's release, as its own values describe it.
xapp:
  name: jamwatch
  namespace: ricxapp
  shards: 1
  # If the xApp has TLS: a Secret, in this namespace, with the ca.crt to trust.
  caSecret: ""
  # A Secret, in this namespace, with the xApp's admin-token. By default each install and upgrade copies the token
  # from the Secret that the xApp's chart made.
  tokenSecret: ""

# JAMWATCH_RAPP_* settings, in lower case and without the prefix; see docs/settings.md.
settings:
  mediator_url: http://service-ricplt-a1mediator-http.ricplt:10000
  pms_url: http://policymanagementservice.nonrtric:8081
# A Secret of further variables, such as JAMWATCH_RAPP_DATABASE_URL.
envFromSecret: ""

# A Secret with admin-token and read-token. By default the chart makes RELEASE-tokens, and upgrades keep it.
# Set it if you deploy what "helm template" prints, since that cannot read the old tokens back.
tokensSecret: ""
# A kubernetes.io/tls Secret. It turns TLS on.
tlsSecret: ""

# Labels, logs, recordings and models. The claim outlives "helm uninstall".
volume:
  # Keep it above settings.retention_gib and labelled_gib together, which are 20 and 8.
  size: 30Gi
  # By default, the cluster's. A cluster from OSC's installer has none: use localPath there.
  storageClass: ""
  # Instead of a storage class: an existing folder, and the kubernetes.io/hostname of the node that has it.
  localPath: ""
  localNode: ""
  existingClaim: ""

resources:
  requests: {cpu: 250m, memory: 512Mi}
  limits: {cpu: "4", memory: 6Gi}

networkPolicy:
  enabled: true
  # These reach the API, the console and metrics, as do the release's namespace and the xApp's, which fetches models.
  # The RIC's own Prometheus is in ricplt.
  clientNamespaces: [monitoring, ricplt]
