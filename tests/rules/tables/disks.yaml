- name: the floor is 10 GB
  machine: {disk_free: "10.1GB for 5m, 9.9GB for 5m", disk_size: 200GB}
  expect: [6m alert machine disk_low]
- name: or 2% of a large disk
  machine: {disk_free: "40.1GB for 5m, 39.9GB for 5m", disk_size: 2TB}
  expect: [6m alert machine disk_low]
- name: and at most a quarter of a small one
  machine: {disk_free: "2.01GB for 5m, 1.99GB for 5m", disk_size: 8GB}
  expect: [6m alert machine disk_low]
- name: unless that is switched off
  settings: {machine: {disk: {small_mount_share: 100%}}}
  machine: {disk_free: 7GB for 5m, disk_size: 8GB}
  expect: [1m alert machine disk_low]
- name: under half the floor is critical, and a wobble there tells no one twice
  machine: {disk_free: "(5.1GB for 5m, 4.9GB for 5m) x 9", disk_size: 200GB}
  expect: [1m alert machine disk_low, 6m alert machine disk_low critical]
- name: a low disk recovers a tenth above its floor
  machine: {disk_free: "9GB for 5m, 10.9GB for 1h, 11.1GB for 20m", disk_size: 200GB}
  expect: [1m alert machine disk_low, 75m resolved machine disk_low]
- name: the floor is just over six hours away
  machine: {disk_free: "81GB for 1h, 81GB to 71GB for 1h", disk_size: 200GB}
  expect: []
- name: the floor is within six hours, until the fall stops
  machine: {disk_free: "79.9GB for 1h, 79.9GB to 69.9GB for 1h, 69.9GB for 1h", disk_size: 200GB}
  expect: [2h alert machine disk_filling, 2h11m resolved machine disk_filling]
- name: a fall that is usual for this disk is not filling
  step: 5m
  machine: {disk_free: 200GB to 50GB for 15h, disk_size: 200GB}
  expect: []
- name: under 30 minutes from full is critical
  step: 5m
  settings: {machine: {runaway: {disk_share: 100%}}}
  machine: {disk_free: "250GB for 5m, 250GB to 40GB for 125m", disk_size: 400GB}
  expect: [30m alert machine disk_filling, 125m alert machine disk_filling critical]
- name: ten writers are one alert, and a tenth each is no real share
  settings: &sessions_aside {unusual_use: {floors: {disk: {short: 1TB, hour: 1TB}}}}
  sessions:
    {a: &w {disk: 2MB}, b: *w, c: *w, d: *w, e: *w, f: *w, g: *w, h: *w, i: *w, j: *w}
  machine: {disk_free: "200GB for 1m, 200GB to 128GB for 1h", disk_size: 400GB}
  expect: [24m alert machine disk_filling]
- name: a fifth of the fall is a real share, and just under is not
  settings: *sessions_aside
  sessions: {api: {disk: "0 for 1m, 4.1MB for 1h"}, web: {disk: "0 for 1m, 3.9MB for 1h"}}
  machine: {disk_free: "200GB for 1m, 200GB to 128GB for 1h", disk_size: 400GB}
  expect: [24m alert machine disk_filling, 24m ask api disk_filling]
- name: a share must be 1 GB too
  sessions: {api: {disk: 280kB}, web: {disk: 270kB}}
  machine: {disk_free: 9GB for 2h, disk_size: 200GB}
  expect: [1m alert machine disk_low, 1h ask api disk_low]
