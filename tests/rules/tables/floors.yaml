# With no history, the floor alone decides. Each floor from both sides.

- name: CPU, 10 minutes, under
  sessions: {api: {cpu: 2.9 for 10m}}
  expect: []
- name: CPU, 10 minutes, over
  sessions: {api: {cpu: 3.1 for 10m}}
  expect: [10m alert+ask api new_session]
- name: CPU, hour, under
  sessions: {api: {cpu: 0.79 for 1h}}
  expect: []
- name: CPU, hour, over
  sessions: {api: {cpu: 0.81 for 1h}}
  expect: [1h alert+ask api new_session]
- name: CPU, day, under
  step: 5m
  sessions: {api: {cpu: 0.499 for 1d}}
  expect: []
- name: CPU, day, over
  step: 5m
  sessions: {api: {cpu: 0.501 for 1d}}
  expect: [1d alert+ask api new_session]
- name: memory, 10 minutes, under
  sessions: {api: {memory: 3.9GB for 10m}}
  expect: []
- name: memory, 10 minutes, over
  sessions: {api: {memory: 4.1GB for 10m}}
  expect: [10m alert+ask api new_session]
- name: memory, hour, under
  sessions: {api: {memory: 1.99GB for 1h}}
  expect: []
- name: memory, hour, over
  sessions: {api: {memory: 2.01GB for 1h}}
  expect: [1h alert+ask api new_session]
- name: disk, 10 minutes, under
  sessions: {api: {disk: 3.3MB for 10m}}
  expect: []
- name: disk, 10 minutes, over
  sessions: {api: {disk: 3.4MB for 10m}}
  expect: [10m alert+ask api new_session]
- name: disk, hour, under
  sessions: {api: {disk: 1.66MB for 1h}}
  expect: []
- name: disk, hour, over
  sessions: {api: {disk: 1.68MB for 1h}}
  expect: [1h alert+ask api new_session]
- name: disk, day, under
  step: 5m
  sessions: {api: {disk: 578kB for 1d}}
  expect: []
- name: disk, day, over
  step: 5m
  sessions: {api: {disk: 580kB for 1d}}
  expect: [1d alert+ask api new_session]
- name: network, 10 minutes, under
  sessions: {api: {network: 8.3MB for 10m}}
  expect: []
- name: network, 10 minutes, over
  sessions: {api: {network: 8.4MB for 10m}}
  expect: [10m alert+ask api new_session]
- name: network, hour, under
  sessions: {api: {network: 1.66MB for 1h}}
  expect: []
- name: network, hour, over
  sessions: {api: {network: 1.68MB for 1h}}
  expect: [1h alert+ask api new_session]
- name: network, day, under
  step: 5m
  sessions: {api: {network: 578kB for 1d}}
  expect: []
- name: network, day, over
  step: 5m
  sessions: {api: {network: 580kB for 1d}}
  expect: [1d alert+ask api new_session]
- name: memory, day, under
  step: 5m
  settings: {unusual_use: {floors: {memory: {hour: 9GB}}}}
  sessions: {api: {memory: 1.999GB for 1d}}
  expect: []
- name: memory, day, over
  step: 5m
  settings: {unusual_use: {floors: {memory: {hour: 9GB}}}}
  sessions: {api: {memory: 2.001GB for 1d}}
  expect: [1d alert+ask api new_session]
- name: under a quarter of a small machine
  machine: {memory_available: 4GB, memory_total: 8GB}
  sessions: {api: {memory: 1.9GB for 10m}}
  expect: []
- name: over a quarter of a small machine
  machine: {memory_available: 4GB, memory_total: 8GB}
  sessions: {api: {memory: 2.1GB for 10m}}
  expect: [10m alert+ask api new_session]
- name: a total over its floor counts before the window is full
  sessions: {api: {disk: 3MB for 40m}}
  expect: [34m alert+ask api new_session]
