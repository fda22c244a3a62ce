# An ONAP automation composition with one element, the chart. It is packed as JSON.
tosca_definitions_version: tosca_simple_yaml_1_3
data_types:
  onap.datatypes.ToscaConceptIdentifier:
    derived_from: tosca.datatypes.Root
    properties: {name: &required {type: string, required: true}, version: *required}
node_types:
  org.onap.policy.clamp.acm.Participant:
    version: 1.0.1
    derived_from: tosca.nodetypes.Root
    properties: {provider: &optional {type: string, required: false}}
  org.onap.policy.clamp.acm.AutomationCompositionElement:
    version: 1.0.1
    derived_from: tosca.nodetypes.Root
    properties:
      provider: *optional
      startPhase: {type: integer, required: false, metadata: {common: true}}
  org.onap.policy.clamp.acm.AutomationComposition:
    version: 1.0.1
    derived_from: tosca.nodetypes.Root
    properties:
      provider: *optional
      elements:
        type: list
        required: true
        metadata: {common: true}
        entry_schema: {type: onap.datatypes.ToscaConceptIdentifier}
  org.onap.policy.clamp.acm.K8SMicroserviceAutomationCompositionElement:
    version: 1.0.0
    derived_from: org.onap.policy.clamp.acm.AutomationCompositionElement
    properties: {chart: *required}
topology_template:
  node_templates:
    org.onap.k8s.acm.K8SAutomationCompositionParticipant:
      version: 2.3.4
      type: org.onap.policy.clamp.acm.Participant
      type_version: 1.0.1
      properties: {provider: ONAP}
    jamwatch.rapp.Chart:
      version: $version
      type: org.onap.policy.clamp.acm.K8SMicroserviceAutomationCompositionElement
      type_version: 1.0.0
      properties: {provider: Jamwatch, startPhase: 0, uninitializedToPassiveTimeout: 300, podStatusCheckInterval: 10}
    jamwatch.rapp.Composition:
      version: $version
      type: org.onap.policy.clamp.acm.AutomationComposition
      type_version: 1.0.1
      properties:
        provider: Jamwatch
        elements: [{name: jamwatch.rapp.Chart, version: $version}]
