version: 1
rules:
  - {name: lab, when: {group: lab}, max: {time: 2h}}
