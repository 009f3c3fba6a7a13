grants:
  - {users: [payments-team], namespaces: [payments], share: true}
exclude: ["*.cilium.io"]
redaction:
  mask: [.spec.pin]
profiles:
  - {group: example.test, kind: Widget, counters: [status.tries]}
links:
  - {label: Runbook, url: "https://wiki.example.com/{kind}"}
