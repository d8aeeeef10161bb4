# The job policy of sfit; see sfit.yaml(5). Keep it beside slurm.conf.
#
# This example sets no limits. "sfit init" writes one that lists your partitions.
# After a change, run "sfit check"; the controller picks the file up within seconds.
version: 1

# With "warn", users are told what would happen, but nothing is refused or changed. With "log",
# only the log says so. A block or rule can have a mode of its own.
mode: enforce

## Owners whose jobs are left alone.
#exempt: {user: [root], group: [admins]}

## Names or globs. Every block that matches applies, in this order, and limits add up.
partitions:
  "*":
    # sbatch says what the user's earlier runs needed, and warns of a request that recently ended in an
    # OOM kill or a time-out.
    # With "auto", Slurm reserves only about as much memory as those runs needed, and the job keeps the
    # limit that it asked for. "sfit replay" shows what that would have done.
    sizing: advise
#    retry: 2
#    default: {time: 1h, mem-per-cpu: 2G}
#  short:
#    max: {time: 4h, nodes: 2}
#  long:
#    max: {time: 7d, mem-per-cpu: 4G}
#    require: [time]
#  gpu:
#    min: {gpus: 1}
#    max: {time: 2d, cpus-per-gpu: 8}
#    hint: See https://hpc.example.org/gpu

## Partitions for jobs that name none. The first route that matches decides.
#routes:
#  - when: {gpus: ">0"}
#    to: [gpu]
#  - to: [short, long]

## These apply after the partition blocks, in this order.
#rules:
#  - name: interactive
#    when: {interactive: true}
#    clamp: {time: 4h}

## Where and how the use of each job is recorded in accounting.
#record: {field: admin_comment, format: text}

## Whom "sfit notify" mails, when cron runs it.
#notify:
#  unused-gib-hours: 5000
#  unused-core-hours: 500
#  gpu-idle-for: 1h
#  to: "${user}@example.org"
