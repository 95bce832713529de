# ReFrame at its fastest on one machine: quick polling, and no log files.
systems:
  - name: here
    hostnames: [".*"]
    partitions:
      - {name: local, scheduler: local, launcher: local, environs: [builtin], max_jobs: 8}
environments:
  - {name: builtin}
general:
  - {poll_rate_max: 1000, poll_rate_min: 1000, remote_detect: false, pipeline_timeout: 0}
logging:
  - level: info
    handlers$:
      - {type: stream, name: stdout, level: info, format: "%(message)s"}
    handlers: []
    handlers_perflog: []
