"""A small manual of a made-up job runner, and questions on it. Both are model-written."""

PAGES = {
    "install": """
## Linux
Run `pip install lantern`. The service file goes into `/etc/systemd/system`.
## Windows
Use the launcher, as in `py -m pip install lantern`, and allow the worker through the firewall.
## Upgrading
Stop every worker first. Then install the new release and run `lantern migrate` once.
## Removing
`lantern purge` deletes the queues, the history and the configuration from the machine.
""",
    "jobs": """
## Retries
A job that raises an exception is tried again five times, with a wait that doubles each time.
## Time limits
A job that runs for longer than `job_timeout` seconds is killed, and counts as failed.
## Priorities
Give a job a higher `priority`, and workers take it before the others that are waiting.
## Schedules
A cron expression in `every` starts the job periodically, for example each night at three.
## Cancelling
`Job.cancel()` takes a waiting job out of its queue. A running job gets a signal to stop.
## Duplicates
Two jobs with the same `unique_key` are never in a queue together, so the work is done once.
""",
    "workers": """
## Concurrency
A worker runs four jobs at once. Raise `--slots` on a machine that has more cores.
## Memory
With `max_rss`, a worker that has grown past that many megabytes restarts between jobs.
## Shutting down
On SIGTERM a worker finishes the jobs that it has begun, takes no new ones, and exits.
## Logs
Each line goes to standard error. Set `log_format = "json"` for a collector to parse.
""",
    "security": """
## Tokens
Clients authenticate with a token. Revoke one that has leaked with `lantern token drop`.
## TLS
Name a certificate and its key in `tls_cert`, and all traffic to the broker is encrypted.
## Secrets
Passwords in a job's arguments are masked in the history if their names are in `redact`.
""",
    "errors": """
## Broker unreachable
`ConnectionRefusedError: broker is not listening` means that the address or the port is wrong.
## Arguments that cannot be stored
`TypeError: argument is not serialisable` means that a job was given something other than JSON.
## Full disk
With no space left, the broker refuses new jobs. Trim the history with `lantern vacuum`.
""",
    "changelog": """
## 2.1
Retries now wait longer. Workers use less memory. `job_timeout` may be a fraction.
## 2.0
Jobs have priorities and schedules. Tokens replace passwords. Windows is supported.
""",
}

# Each question, with the page and the anchor of the section that answers it.
IN_THE_MANUALS_WORDS = {
    "job_timeout": "jobs#time-limits",
    "Job.cancel": "jobs#cancelling",
    "--slots": "workers#concurrency",
    "retries": "jobs#retries",
    "worker memory": "workers#memory",
    "install on Windows": "install#windows",
    "revoke a leaked token": "security#tokens",
    "json log format": "workers#logs",
    "ConnectionRefusedError: broker is not listening on 10.0.0.7:7400": "errors#broker-unreachable",
    "TypeError: argument is not serialisable: datetime": "errors#arguments-that-cannot-be-stored",
    "what is new in 2.1": "changelog#21",
}
IN_THE_ASKERS_WORDS = {
    "how do I uninstall everything": "install#removing",
    "run a task daily": "jobs#schedules",
    "make urgent work go first": "jobs#priorities",
    "do more things in parallel": "workers#concurrency",
    "the process is using too much RAM": "workers#memory",
    "how do I enable HTTPS and SSL": "security#tls",
    "hide credentials from people who look at past runs": "security#secrets",
    "we ran out of storage": "errors#full-disk",
    "move to a newer version": "install#upgrading",
    "avoid enqueueing the same task twice": "jobs#duplicates",
}
