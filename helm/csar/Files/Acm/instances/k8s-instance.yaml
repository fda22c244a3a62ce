# The one way of deploying. It is packed as JSON; the rApp Manager fills in the composition's id.
name: JamwatchRapp
version: $version
compositionId: DO_NOT_CHANGE_THIS_COMPOSITION_ID
elements:
  $descriptor_id:
    id: $descriptor_id
    definition: {name: jamwatch.rapp.Chart, version: $version}
    properties:
      chart:
        chartId: {name: jamwatch-rapp, version: $version}
        namespace: nonrtric
        releaseName: jamwatch-rapp
        podName: jamwatch-rapp
        repository: {repoName: local, address: $chart_museum}
        overrideParams: {image.repository: $image}
