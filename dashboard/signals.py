from django.dispatch import Signal

# Sent by `kindsight redact` with `rules=`, once the mirror is masked. A receiver deals with its own
# copies of objects, and returns a list of lines for the command to print.
redacted = Signal()

# Sent once a web server listens. Of all processes, only it is sure to have the real grants.
started_serving = Signal()
