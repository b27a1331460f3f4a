- name: just under five times the others
  step: 5m
  settings: &own_usuals_aside {unusual_use: {ratio: 1000}}
  sessions: {api: {disk: "gap for 2d, 999kB for 1d"}, b: {disk: 200kB}, c: {disk: 200kB}}
  expect: []
- name: five times the others' median, once over the day's floor
  step: 5m
  settings: *own_usuals_aside
  sessions:
    api: {disk: "gap for 2d, 1MB for 1d"}
    b: {disk: 1kB}
    c: {disk: 200kB}
    d: {disk: 500kB}
  expect: [2d13h55m alert+ask api above_others]
- name: far above the others but under the day's floor
  step: 5m
  sessions: {api: {disk: 570kB for 3d}, b: {disk: 1kB}}
  expect: []
- name: 180 GB every day is caught when there are others to compare, and asked about once
  step: 5m
  settings: {unusual_use: {floors: {disk: {hour: 99GB}}}}
  sessions: {api: {disk: 2.08MB for 9d}, b: {disk: 1kB}}
  expect: [6h45m alert+ask api new_session]
- name: heavy days with pauses between them are one habit, for longer than history is kept
  step: 5m
  after: 4d
  sessions: {api: {cpu: "(2 for 12h, 0 for 36h) x 7"}, b: {cpu: 0.01}}
  expect: []
- name: switched off, each heavy day is an alert
  step: 5m
  after: 6d
  settings: {unusual_use: {heavy: {habit: false}}}
  sessions: {api: {cpu: "(2 for 12h, 0 for 36h) x 4"}, b: {cpu: 0.01}}
  expect: [6d6h alert+ask api above_others, 6d12h10m resolved api above_others]
- name: a second incident of days of writing is news, though the first makes it look usual
  step: 5m
  after: 6d
  sessions: {api: {disk: "0 for 1d, 2MB for 3d, 0 for 3d, 2MB for 12h"}, b: {disk: 1kB}}
  expect: [7d7h alert+ask api above_others]
- name: just under the ceiling
  step: 5m
  settings: &floors_aside {unusual_use: {floors: {disk: {short: 1TB, hour: 1TB, day: 1TB}}}}
  sessions: {api: {disk: 5.78MB for 2d}}
  expect: []
- name: the ceiling holds when all are alike
  step: 5m
  settings: *floors_aside
  sessions: {api: {disk: 5.8MB for 2d}, b: {disk: 5.8MB}}
  expect: [1d alert+ask api ceiling, 1d alert+ask b ceiling]
