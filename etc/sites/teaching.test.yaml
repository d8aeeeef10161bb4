# sfit test --offline --config teaching.yaml teaching.test.yaml
- {request: -t 90, expect: accept, job: {partition: "express,normal,long"}}
- {request: -t 3-0, expect: accept, job: {partition: long}}
- {request: -p long, expect: refuse, says: --time is required}
- {request: -p normal -c 4 --mem=16G, expect: accept}
- {request: -p normal -c 4 --mem=17G, expect: refuse, says: mem}
- {request: -p zen4 -w n1, expect: refuse, says: nodelist}
- {request: -p gpu4090, expect: refuse, says: GPU}
- {request: "--gres=gpu:h200:1", expect: accept, job: {partition: gpuh200}}
- {request: -p gpu4090 --gpus=1 --cpus-per-gpu=6, expect: refuse, says: limit of 5}
- name: interactive jobs are cut to four hours
  request: -p normal -t 540
  interactive: true
  expect: accept
  job: {time: 4h}
- {request: -p normal --qos=urgent -t 31, expect: refuse, says: quick tests}
- name: a long job cannot move to the express partition
  request: -p normal -t 300
  update: {partition: express}
  expect: refuse
- name: but it can if it is shortened too
  request: -p normal -t 300
  update: {partition: express, time: 2h}
  expect: accept
