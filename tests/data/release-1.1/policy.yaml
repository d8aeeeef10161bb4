version: 1
partitions:
  main:
    default: {time: 30m}
    max: {time: 1d, mem: 32G}
    sizing: auto
rules:
  - {name: lab, when: {group: lab}, max: {time: 2h}}
  - {name: again, when: {job-name: retried}, retry: 2}
