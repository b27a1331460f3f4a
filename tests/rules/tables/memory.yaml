- name: medians that rise by just under 0.25 GB
  sessions: {api: {memory: "0.2GB for 30m, 0.45GB for 30m, 0.69GB for 30m, 0.95GB for 30m"}}
  expect: []
- name: four medians that each rise by 0.25 GB
  step: 5m
  sessions: {api: {memory: "0.2GB for 1h, 0.45GB for 30m, 0.7GB for 30m, 0.95GB for 30m"}}
  expect: [2h20m alert+ask api leak]
- name: three are not enough
  sessions: {api: {memory: "0.2GB for 2h, 0.6GB for 30m, 1GB for 2h"}}
  expect: []
- name: a leak that levels off has not recovered, and one that is freed has
  step: 5m
  after: 3h
  sessions: {api: {memory: "0.2GB to 1.9GB for 2h, 1.9GB for 1d, 0.2GB for 1h"}}
  expect: [1d2h10m resolved api leak]
- name: a climb within peaks that recur is let go on for twice as long
  step: 5m
  after: 3d1h
  settings: {unusual_use: {floors: {memory: {hour: 9GB}}}}
  sessions:
    api: {memory: "(0.2GB for 23h, 3.9GB for 1h) x 3, 0.2GB for 9h, 0.2GB to 3.8GB for 4h"}
  expect: [3d12h30m alert+ask api leak]
- name: just under 1 GB above its usual while memory is short
  sessions: {api: {memory: "0.5GB for 4h, 1.49GB for 1m, 0.5GB for 20m"}}
  machine: {memory_available: "4GB for 4h, 3GB for 1m, 4GB for 20m", memory_total: 32GB}
  expect: []
- name: 1 GB above its usual while memory is short, however briefly
  sessions: {api: {memory: "0.5GB for 4h, 1.5GB for 1m, 0.5GB for 20m"}}
  machine: {memory_available: "4GB for 4h, 3GB for 1m, 4GB for 20m", memory_total: 32GB}
  expect: [4h1m alert+ask api memory_jump high, 4h11m resolved api memory_jump high]
- name: the jump and the shortage must meet
  sessions: {api: {memory: "0.5GB for 4h, 1.9GB for 1m, 0.5GB for 20m"}}
  machine: {memory_available: "4GB for 242m, 3GB for 1m, 4GB for 9m", memory_total: 32GB}
  expect: []
- name: nine minutes of pressure
  machine: {memory_available: "4GB for 1h, 3GB for 9m, 4GB for 1h", memory_total: 32GB}
  expect: []
- name: ten minutes are a glance, thirty an alert, and critical pressure is critical
  machine:
    memory_available: 4GB for 1h, 3GB for 40m, 1.5GB for 5m, 4GB for 1h
    memory_total: 32GB
  expect:
    - 70m alert machine memory_short
    - 89m alert machine memory_short high
    - 101m alert machine memory_short critical
    - 115m resolved machine memory_short critical
- name: a holder of just under a tenth is not asked, and one of a tenth is
  settings: {unusual_use: {memory_jump: 9GB}}
  sessions: {api: {memory: 3.2GB}, web: {memory: 3.1GB}}
  machine: {memory_available: 3GB for 12m, memory_total: 32GB}
  expect: [10m alert machine memory_short, 10m ask api memory_short]
