# sfit test --offline --config tahoma.yaml tahoma.test.yaml
- {request: "", expect: accept, job: {partition: medium, mem: 2G, time: 2865}}
- {request: --mem=364G -c 36, expect: accept, job: {partition: medium}}
- {request: --mem=365G, expect: accept, job: {partition: xlarge}}
- {request: --mem=1481G, expect: refuse, says: mem}
- {request: -t 2-0, expect: refuse, says: time}
- {request: --gres=gpu --mem=16G -c 4, expect: accept, job: {partition: gpu}}
- {request: -p gpu, expect: accept, job: {gpus-per-node: 1}}
- {request: "--gres=gpu:3", expect: refuse, says: gpu}
