- name: a second use within six hours draws no ask
  after: 5h
  sessions: {api: {disk: "0 for 4h, 4MB for 10m, 0 for 345m, 4MB for 10m, 0 for 1h"}}
  expect: [10h4m alert api above_usual, 10h15m resolved api above_usual]
- name: one that is still going after the six hours does
  after: 5h
  sessions: {api: {disk: "0 for 4h, 4MB for 10m, 0 for 345m, 4MB for 20m"}}
  expect: [10h4m alert api above_usual, 10h9m ask api above_usual]
- name: use that has not quite tripled draws no repeat
  sessions: {api: {disk: "0 for 4h, 4MB for 1h, 11.9MB for 8h"}}
  expect: [4h9m alert+ask api above_usual]
- name: use that has tripled does
  sessions: {api: {disk: "0 for 4h, 4MB for 1h, 12MB for 8h"}}
  expect: [4h9m alert+ask api above_usual, 5h10m ask api above_usual]
- name: with once per episode off, it is asked every six hours
  settings: {asks: {once_per_episode: false}}
  sessions: {api: {disk: "0 for 4h, 4MB for 7h"}}
  expect: [4h9m alert+ask api above_usual, 10h9m ask api above_usual]
- name: another subject waits half an hour
  sessions: {api: {disk: "0 for 4h, 4MB for 1h", cpu: "0 for 245m, 3.1 for 55m"}}
  expect: [4h9m alert+ask api above_usual, 4h15m alert api above_usual, 4h39m ask api above_usual]
- name: the daily cap holds
  settings: {asks: {daily_cap: 1}}
  sessions: {api: {disk: "0 for 4h, 4MB for 1h, 40MB for 1h"}}
  expect: [4h9m alert+ask api above_usual]
- name: a machine that turns critical allows one more ask, whatever the gaps and the cap
  settings: {asks: {daily_cap: 1}}
  sessions: {api: {disk: 4MB}}
  machine: {disk_free: "12GB for 15m, 9GB for 5m, 6.5GB for 5m, 4.9GB for 1h", disk_size: 100GB}
  expect:
    - 9m alert+ask api new_session
    - 16m alert machine disk_low
    - 26m alert machine disk_low critical
    - 26m ask api disk_low critical
- name: unless that is switched off
  settings: {asks: {critical_overrides: false}}
  sessions: {api: {disk: 4MB}}
  machine: {disk_free: "6GB for 15m, 4.9GB for 1h", disk_size: 100GB}
  expect: [1m alert machine disk_low, 5m ask api disk_low, 9m alert api new_session, 16m alert machine disk_low critical]
- name: with asks off there are only alerts
  settings: {unusual_use: {ask: false}}
  sessions: {api: {disk: 4MB for 10m}}
  expect: [9m alert api new_session]
- name: after three asks in a week, the next is at once
  step: 5m
  after: 3d1h
  settings: &peaks_aside {unusual_use: {recurring_peaks: {enabled: false}}}
  sessions: {api: {disk: "(0 for 1420m, 4MB for 20m) x 3, 0 for 9h, 4MB for 20m"}}
  expect: [3d9h10m alert+ask api above_usual]
- name: after four, a use must last half an hour
  step: 5m
  after: 4d1h
  settings: *peaks_aside
  sessions: {api: {disk: "(0 for 1420m, 4MB for 20m) x 4, 0 for 9h, 4MB for 1h"}}
  expect: [4d9h10m alert api above_usual, 4d9h40m ask api above_usual]
- name: unless it has tripled
  step: 5m
  after: 4d1h
  settings: *peaks_aside
  sessions: {api: {disk: "(0 for 1420m, 4MB for 20m) x 4, 0 for 9h, 12MB for 20m"}}
  expect: [4d9h10m alert+ask api above_usual]
