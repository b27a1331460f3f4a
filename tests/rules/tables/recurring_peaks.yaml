- name: under 1.25 times a peak that recurs
  step: 5m
  after: 3d
  sessions: {api: {disk: "(0 for 1420m, 4MB for 20m) x 3, 0 for 9h, 4.9MB for 20m"}}
  expect: []
- name: at 1.25 times a peak that recurs
  step: 5m
  after: 3d1h
  sessions: {api: {disk: "(0 for 1420m, 4MB for 20m) x 3, 0 for 9h, 5MB for 20m"}}
  expect: [3d9h10m alert+ask api above_usual]
- name: switched off, a peak that recurs excuses nothing
  step: 5m
  after: 3d1h
  settings: {unusual_use: {recurring_peaks: {enabled: false}}}
  sessions: {api: {disk: "(0 for 1420m, 4MB for 20m) x 3, 0 for 9h, 4MB for 20m"}}
  expect: [3d9h10m alert+ask api above_usual]
- name: two peaks 11 hours apart are a one-off
  step: 5m
  after: 2d
  sessions: {api: {disk: "0 for 1d, 4.1MB for 20m, 0 for 640m, 4MB for 20m, 0 for 1d, 4MB for 20m"}}
  expect: [2d11h30m alert+ask api above_usual]
- name: two peaks 13 hours apart recur
  step: 5m
  after: 2d
  sessions: {api: {disk: "0 for 1d, 4.1MB for 20m, 0 for 760m, 4MB for 20m, 0 for 1d, 4MB for 20m"}}
  expect: []
- name: peaks from before the week are forgotten
  step: 5m
  after: 3d
  sessions: {api: {disk: "(0 for 1420m, 4MB for 20m) x 2, 0 for 7d12h, 4MB for 20m"}}
  expect: [9d12h10m alert+ask api above_usual]
- name: a weekly job is asked about the first time only
  step: 5m
  sessions: {api: {disk: "0 for 1d, (4MB for 20m, 0 for 10060m) x 3"}}
  expect: [1d10m alert+ask api above_usual, 1d30m resolved api above_usual]
