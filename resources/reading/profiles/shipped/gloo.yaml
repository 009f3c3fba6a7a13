# Gloo Gateway, whose older releases write a state as its number
- group: [gateway.solo.io, gloo.solo.io, enterprise.gloo.solo.io]
  phases:
    "0": progressing # Pending
    "1": healthy # Accepted
    "2": degraded # Rejected
    "3": degraded # Warning
