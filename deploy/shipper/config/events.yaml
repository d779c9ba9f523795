# Once in a cluster: its Events.
receivers:
  k8s_objects:
    objects:
      # Those that are sent again after a restart count once.
      - {name: events, mode: watch}
    include_initial_state: true

processors:
  resource:
    attributes:
      - {key: k8s.cluster.name, value: "${env:CLUSTER}", action: upsert}

service:
  pipelines:
    logs/events: {receivers: [k8s_objects], processors: [resource], exporters: [kafka/events]}
