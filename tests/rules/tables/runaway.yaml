- name: a burst that takes just under a third of the free disk is work
  step: 5s
  settings: &filling_aside {machine: {disk: {filling_within: 1s, critical_within: 0}}}
  machine: {disk_free: "300GB for 1m, 300GB to 201GB for 1m, 201GB for 5m", disk_size: 400GB}
  expect: []
- name: a third is a runaway, until it has stood still for two minutes
  step: 5s
  settings: *filling_aside
  machine: {disk_free: "300GB for 1m, 300GB to 200GB for 1m, 200GB for 5m", disk_size: 400GB}
  expect: [2m alert machine runaway critical, 4m resolved machine runaway critical]
- name: the rest would take just over 30 minutes
  settings: *filling_aside
  machine: {disk_free: "300GB for 1m, 300GB to 200GB for 16m", disk_size: 400GB}
  expect: []
- name: the rest would take just under 30 minutes
  settings: *filling_aside
  machine: {disk_free: "300GB for 1m, 300GB to 200GB for 14m", disk_size: 400GB}
  expect: [15m alert machine runaway critical]
- name: one leap is not still going
  step: 5s
  settings: *filling_aside
  machine: {disk_free: "300GB for 1m, 150GB to 149GB for 1m", disk_size: 400GB}
  expect: []
- name: two bursts with a lull between them are two
  step: 5s
  settings: *filling_aside
  machine:
    disk_free: 300GB for 1m, 300GB to 240GB for 1m, 240GB for 5m, 240GB to 180GB for 1m
    disk_size: 400GB
  expect: []
- name: just under three fifths of the available memory
  step: 5s
  machine: {memory_available: "20GB for 1m, 20GB to 8.1GB for 1m", memory_total: 32GB}
  expect: []
- name: three fifths, in a runaway that would take one minute in all
  step: 5s
  machine: {memory_available: "20GB for 1m, 20GB to 5GB for 45s", memory_total: 32GB}
  expect: [100s alert machine runaway critical]
