version: 1
partitions:
  main:
    default: {time: 30m, mem-per-cpu: 1G}
    min: {mem: 50M}
    max: {time: 1h, nodes: 1, mem: 32G}
    retry: 1
    sizing: auto
rules:
  - {name: unpack, when: {job-name: unpack}, set: {nice: 5}}
  - {name: lab, when: {group: lab}, max: {gpus: 2}, hint: Ask the lab for more.}
