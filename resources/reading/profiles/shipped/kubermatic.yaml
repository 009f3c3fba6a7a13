# Kubermatic Kubernetes Platform
- group: kubermatic.k8c.io
  kind: IPAMAllocation
  rules:
    - when:
        status: {present: false}
      verdict: none
  references:
    - {path: spec.cluster, group: kubermatic.k8c.io, kind: Cluster}
  facts:
    Cluster: spec.cluster.name
    Datacenter: spec.dc
    Type: spec.type
    CIDR: spec.cidr
    Addresses: spec.addresses
