# sfit test --offline --config medusa.yaml medusa.test.yaml
- name: guests wait
  request: -p medusa
  expect: accept
  job: {time: 3h, mem-per-cpu: 4G, nice: 1000, prefer: intel}
- name: members do not
  request: -p medusa
  as: alice
  group: ipsy
  expect: accept
  job: {nice: none}
- name: a guest cannot take the nice value back
  request: -p medusa
  update: {nice: 0}
  expect: refuse
- {request: -p medusa -c 4, expect: accept, job: {prefer: none}, env: {OMP_NUM_THREADS: 4}}
- {request: -p medusa -t 720, expect: accept, says: Many short jobs}
- {request: -p medusa -c 49, expect: refuse, says: "49"}
- {request: -p medusa -N 2, expect: refuse, says: nodes}
