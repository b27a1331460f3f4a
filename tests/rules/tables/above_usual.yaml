- name: just under three times its usual
  sessions: {api: {disk: "1.5MB for 4h, 4.4MB for 10m"}}
  expect: []
- name: exactly three times its usual
  sessions: {api: {disk: "1.5MB for 4h, 4.5MB for 10m"}}
  expect: [4h10m alert+ask api above_usual]
- name: five high minutes are a blip
  sessions: {api: {disk: "0 for 4h, 10MB for 5m, 0 for 1h"}}
  expect: []
- name: six high minutes are not
  sessions: {api: {disk: "0 for 4h, 10MB for 6m"}}
  expect: [4h6m alert+ask api above_usual]
- name: the six need not be in a row
  sessions: {api: {disk: "0 for 4h, (10MB for 2m, 0 for 1m) x 3"}}
  expect: [4h8m alert+ask api above_usual]
- name: load that goes on and off is seen by the hour
  sessions: {api: {cpu: "0 for 4h, (2 for 5m, 0 for 5m) x 5"}}
  expect: [4h44m alert+ask api above_usual]
- name: a slow use is seen by the day
  step: 5m
  sessions: {api: {disk: "0 for 2d, 1MB for 14h"}}
  expect: [2d13h55m alert+ask api above_usual]
- name: a usual with just under half its span is not used
  sessions: {api: {memory: "1.5GB for 179m, 4.1GB for 10m"}}
  expect: [189m alert+ask api new_session]
- name: a usual with half its span is
  sessions: {api: {memory: "1.5GB for 180m, 4.1GB for 10m"}}
  expect: []
- name: the six hours' usual alone can excuse it
  step: 5m
  settings: {unusual_use: {recurring_peaks: {enabled: false}}}
  sessions: {api: {disk: "0 for 4d, 1.5MB for 6h, 4MB for 10m"}}
  expect: []
- name: the day's usual alone can excuse it
  step: 5m
  settings: {unusual_use: {recurring_peaks: {enabled: false}}}
  sessions: {api: {memory: "0 for 4d, 1.9GB for 19h, 0 for 5h, 4.1GB for 10m"}}
  expect: []
- name: the week's usual alone can excuse it
  step: 5m
  settings: {unusual_use: {recurring_peaks: {enabled: false}}}
  sessions: {api: {memory: "1.9GB for 6d, 0 for 1d, 4.1GB for 10m"}}
  expect: []
- name: use from before the week excuses nothing
  step: 5m
  sessions: {api: {memory: "1.9GB for 6d, 0 for 7d, 4.1GB for 10m"}}
  expect: [13d10m alert+ask api above_usual]
- name: a new session borrows the others' usual
  sessions:
    old: {disk: 1.5MB}
    new: {disk: "gap for 4h, 4.4MB for 10m"}
  expect: []
- name: and is unusual at three times that
  sessions:
    old: {disk: 1.5MB}
    new: {disk: "gap for 4h, 4.6MB for 10m"}
  expect: [4h8m alert+ask new new_session]
- name: windows that fire together are one alert
  sessions: {api: {disk: "0 for 4h, 50MB for 3h"}}
  expect: [4h2m alert+ask api above_usual]
- name: switched off, nothing is detected
  settings: {unusual_use: {enabled: false}}
  sessions: {api: {disk: 50MB for 1h}}
  expect: []
