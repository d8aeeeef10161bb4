# sfit test --offline --config ftp.yaml ftp.test.yaml
- name: a job gets the defaults of its partition
  request: -p a64fx
  expect: accept
  job: {time: 30m, ntasks-per-node: 48, mem: 28000M, exclusive: true}
- {request: -p a64fx -N 8 -t 1-0, expect: accept, job: {nodes: 8, time: 1d}}
- {request: -p a64fx -N 9, expect: refuse, says: over the limit of 8}
- {request: -p a64fx -t 0, expect: refuse, says: time}
- name: tasks alone get the node counts that are within the limits
  request: -p a64fx -n 96
  expect: accept
  job: {nodes: 2-8}
- name: the user's memory replaces the default per CPU
  request: -p nvidia100_2 --mem=100G
  expect: accept
  job: {mem: 100G, mem-per-cpu: none}
- {request: -p dual_a_max --mem-per-cpu=2036, expect: refuse, says: mem}
- {request: -p amd-milan-mi100 --mem=0, expect: refuse, says: mem}
- name: a partition that refuses the job is left out
  request: -p amd-milan-mi100,amd-milan-mi250 -N 2
  expect: accept
  job: {partition: amd-milan-mi250}
- name: a waiting job cannot grow past a limit
  request: -p a64fx -N 8
  update: {nodes: 9}
  expect: refuse
