# The job policy of sfit; see sfit.yaml(5). Keep it beside slurm.conf.
#
# This example sets no limits. "sfit init" writes one that lists your partitions.
# After a change, run "sfit check". slurmctld loads a changed file within two seconds.
version: 1

# With "warn", no job is refused or changed, but users and slurmctld's log are told what would
# happen. With "log", only the log is told. A block or rule can have its own mode.
mode: enforce

## The policy does not apply to the jobs of these users and groups.
#exempt: {user: [root], group: [admins]}

## Each block is for a partition name or a glob. Every block that matches applies, in this order.
## A job must meet the limits of all of them.
partitions:
  "*":
    # With "advise", sbatch says what the user's earlier runs needed, and warns of a request that
    # recently ended in an OOM kill or a time-out.
    # With "auto", Slurm reserves only about as much memory as those runs needed, and the job keeps
    # the limit that it asked for. It is requeued if it uses more than is reserved and its node runs
    # short of memory. "sfit replay --sizing auto" estimates the gain and the cost.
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

## Routes choose the partition of a job without -p. The first route that matches decides.
#routes:
#  - when: {gpus: ">0"}
#    to: [gpu]
#  - to: [short, long]

## Rules apply after the partition blocks, in this order, if their conditions hold.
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
