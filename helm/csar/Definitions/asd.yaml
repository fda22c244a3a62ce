tosca_definitions_version: tosca_simple_yaml_1_2
description: The Jamwatch rApp
topology_template:
  node_templates:
    applicationServiceDescriptor:
      type: tosca.nodes.asd
      description: jamwatch-rapp
      properties:
        descriptor_id: $descriptor_id
        descriptor_invariant_id: $invariant_id
        descriptor_version: $version
        schema_version: "2.0"
        function_description: Tunes jamming detection on labels, and rolls the result out over A1
        provider: Jamwatch
        application_name: jamwatch-rapp
        application_version: $version
      artifacts:
        chart:
          type: tosca.artifacts.asd.deploymentItem
          file: $chart_path
          properties: {artifact_type: helm_chart, target_server: chartmuseum, target_server_uri: $upload_url, item_id: 1}
