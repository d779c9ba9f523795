# On each node: the controllers' logs and, on a control plane node, the audit log.
receivers:
  file_log/controllers:
    include:
      - /var/log/pods/*_*{cluster-autoscaler,descheduler,karpenter,load-balancer-controller}*_*/*/*.log
      - /var/log/pods/kube-system_{kube-scheduler,kube-controller-manager,cloud-controller-manager}*_*/*/*.log
    start_at: beginning
    storage: file_storage
    include_file_path: true
    retry_on_failure: {enabled: true, max_elapsed_time: 0}
    resource:
      k8s.cluster.name: ${env:CLUSTER}
    operators:
      - type: container
      # A message of several lines stays one record.
      - type: recombine
        combine_field: body
        is_first_entry: body not matches "^([ \\t}\\])]|$$)"
        force_flush_period: 1s
  file_log/audit:
    include: [/var/log/kubernetes/audit/audit.log]
    start_at: beginning
    storage: file_storage
    retry_on_failure: {enabled: true, max_elapsed_time: 0}
    resource:
      k8s.cluster.name: ${env:CLUSTER}

service:
  pipelines:
    logs/controllers: {receivers: [file_log/controllers], exporters: [kafka/logs]}
    logs/audit: {receivers: [file_log/audit], exporters: [kafka/audit]}
