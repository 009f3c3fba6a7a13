"""The words that controllers use in phases, reasons and condition types, by what they convey."""


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Something has gone wrong, whatever else is under way.
BROKEN = _set("""
    abnormal abort aborted backoff bad broken canceled cancelled cannot conflict conflicted
    conflicting conflicts corrupt corrupted crash crashed crashing crashloop critical damaged dead
    degradation degraded denied disallowed disconnected duplicate duplicated err error errored
    errors evicted exceeded exception exhausted fail failed failing fails failure failures fatal
    fault faulted faulty forbidden illegal impaired inaccessible inadmissible incompatible
    inconsistent incorrect infeasible inoperable insufficient invalid irrecoverable killed lost
    malformed misconfiguration misconfigured noncompliant offline oom orphan orphaned outage
    overloaded panic problem problems prohibited red refused rejected rejection revoked rolledback
    stalled stuck throttled timedout timeout unable unauthenticated unauthorized unexpected
    unhealthy unprocessable unreachable unrecognized unrecoverable unresolvable unresponsive
    unsatisfiable unschedulable unsuccessful unsupported untrusted violated violation violations
    wrong
""")
# A fault, unless it is given as the reason why work has begun.
ABSENT = _set("expired mismatch missing nonexistent absent notfound unresolved")
FAILED = BROKEN | ABSENT
UNMET = _set("""
    blocked down fallback notready partial partially terminated unavailable unbound unready
    unsatisfied unsynced unusable warn warning warnings
""")
WAITING = _set("""
    await awaiting being drifted enqueued incomplete inprogress inqueue needs ongoing outdated
    pending progressing queued requeue requeued stale underway uninitialized wait waiting
""")
# These name the work, not its outcome: ReconcileSuccess is good, and a bare Reconcile is busy.
WORK = _set("""
    bootstrap create failover init initial initialization initialize initiated install maintenance
    migration new progress provision rebalance reconcile reconciliation recovery requested restart
    restore retry rollback rollout scheduled setup start started startup submitted switchover
    transition update upgrade
""")
ENDING = _set("""
    decommissioning deleted deleting deprovisioning destroying terminating uninstalling
""")
PAUSED = _set("""
    asleep frozen halted hibernated hibernating hibernation hold inactive pause paused sleeping
    standby stopped suspend suspended
""")
DONE = _set("complete completed done finished succeed succeeded success successful successfully")
GOOD = DONE | _set("""
    accepted activated active admitted adopted alive allocated allowed applied approved assigned
    associated attached authenticated authorized available bound built claimed compliant
    configured conformant connected consistent created current delivered deployed enabled enforced
    established exists found fulfilled generated good green happy healthy idle imported
    initialized installed issued joined latest live loaded mounted normal ok online operational
    pass passed passing populated processed programmed promoted propagated provisioned published
    reachable ready realized reconciled registered released resolved restored running satisfied
    served serving stable steady sufficient sync synced synchronized up updated upgraded usable
    valid validated verified working
""")
# The middle of a traffic light: short of green, and not red.
AMBER = _set("amber yellow")
UNSURE = _set("inconclusive indeterminate unknown unmanaged")
# Words in -ing that name a thing or a steady state rather than work under way.
NOT_WORK = GOOD | FAILED | PAUSED | ENDING | _set("""
    alerting archiving autoscaling balancing billing binding caching during encoding existing
    forwarding leading listening logging mapping matching monitoring networking nothing peering
    ping replicating reporting ring routing setting sharding signing streaming string thing
    tracing using warning watching
""")  # fmt: skip

NEGATIONS = _set("no non not never without")
# To lack one of these is a fault in itself, where NotReady may be a matter of time.
ESSENTIAL = _set("""
    accepted allowed authorized compliant enough exist existing exists found healthy match
    matching permitted reachable structural such supported valid
""")
# To lack one of these is by design.
NEEDLESS = _set("applicable enabled needed requested required used")
OPTIONAL = _set("disabled ignored skipped unused")
# Waiting for one of these is waiting for a person.
CONSENT = _set("approval manual")

JOINED = {
    ("already", "exists"): "conflict",
    ("as", "expected"): "ok",
    ("back", "off"): "backoff",
    ("can", "not"): "cannot",
    ("could", "not"): "cannot",
    ("failure", "domain"): "zone",
    ("failure", "domains"): "zones",
    ("in", "progress"): "inprogress",
    ("in", "service"): "active",
    ("in", "use"): "active",
    ("needs", "attention"): "problem",
    ("not", "yet"): "pending",
    ("out", "of"): "not",
    ("powered", "off"): "stopped",
    ("rolled", "back"): "rolledback",
    ("rolled", "out"): "deployed",
    ("scale", "down"): "scaling",
    ("scale", "up"): "scaling",
    ("scaled", "down"): "stopped",
    ("scaling", "down"): "scaling",
    ("setting", "up"): "creating",
    ("shut", "down"): "stopped",
    ("shutting", "down"): "stopping",
    ("time", "out"): "timeout",
    ("timed", "out"): "timedout",
    ("too", "many"): "exceeded",
    ("up", "to"): "current",
}

# Condition types. One of these alone speaks for the whole object.
SUMMARIES = _set("available complete completed healthy ready succeeded success successful")
# These give advice or tell of a capability, and say nothing of health.
ADVICE = _set("""
    advisory consolidatable deprecated deprecation info limited migratable recommendation
    upgradeable warning warnings
""")
# A type that ends in one of these is a step on the way, and no proof of arrival.
MILESTONES = _set("approved created initialized launched registered scheduled started submitted")
# A type that ends in one of these may be False on an object that works.
INCIDENTAL = MILESTONES | _set("""
    activated active allowed current enabled exists found idle live promoted restored running up
    updated upgraded
""")  # fmt: skip
# These end a type without changing what comes before them, as in ErrorFound.
NOTICES = _set("active detected exists found present")
HAZARDS = _set("pressure recoverable terminal")
