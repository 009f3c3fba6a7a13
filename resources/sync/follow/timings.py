"""The sync's intervals, in seconds. Tests shorten those for which they would only wait."""

# Free clusters are handed out this often.
TICK = 2.0
# A killed worker's clusters move in LEASE + TICK. RENEW is longer than CONFIRM, whose transaction
# renews too, so an idle cluster costs one transaction and not two.
LEASE = 10.0
RENEW = 4.5
# How often /readyz is asked, and how often the cluster's identity is checked again.
PROBE = 2.0
IDENTIFY = 30.0
# How often new states are published, and how often `confirmed_at` of unchanged ones.
PUBLISH = 0.2
CONFIRM = 4.0

# A watch lasts between these, so that a thousand of them do not end together. Opening them is most
# of an idle sync's work. One that hangs shows 10 s after its end, which must be within a minute.
WATCH = (35, 45)
# The watch that replays what happened since a stored cursor.
REPLAY = 1
# The pause between two commits of one watch. It makes 100 changes a second some 15 commits.
LINGER = 0.05
# A quiet kind's bookmarks are stored only this often.
BOOKMARK = 300.0
# The pause between lists where watch is forbidden, and between rounds of discovery.
POLL = 10.0
DISCOVER = 20.0

# Retries begin at the first and double up to the second, which keeps recovery within 40 s.
BACKOFF = (0.5, 20.0)
RECONNECT = (1.0, 8.0)
# A failure is shown once it has lasted this long. New CRDs answer 404 and 429 for a moment.
GRACE = 4.0
# Replayed changes bear the time of the replay, so an absence longer than this is a gap.
AWAY = 60.0

MAINTAIN = 600.0
