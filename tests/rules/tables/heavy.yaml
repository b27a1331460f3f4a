- name: a heavy session just under a floor past its highest
  step: 5m
  after: 4d
  sessions: {api: {cpu: "4 for 4d, 4.75 for 90m"}, b: {cpu: 0.01}}
  expect: []
- name: a floor past its highest is a new use, though its alert is still open
  step: 5m
  after: 4d
  sessions: {api: {cpu: "4 for 4d, 4.85 for 90m"}, b: {cpu: 0.01}}
  expect: [4d1h ask api record]
- name: among its like it must still triple
  step: 5m
  after: 4d
  sessions: {api: {cpu: "4 for 4d, 11 for 90m"}, b: {cpu: 4}}
  expect: []
- name: one core for just under two hours, beside heavy builds
  step: 5m
  after: 4d1h
  sessions: {api: {cpu: "(0 for 3h, 8 for 3h) x 16, 0 for 1h, 1 for 115m"}, b: {cpu: 0.01}}
  expect: []
- name: one core for two hours is stuck
  step: 5m
  after: 4d1h
  sessions: {api: {cpu: "(0 for 3h, 8 for 3h) x 16, 0 for 1h, 1 for 9h"}, b: {cpu: 0.01}}
  expect: [4d3h alert+ask api stuck]
- name: use that varies is work
  step: 5m
  after: 4d1h
  sessions:
    api: {cpu: "(0 for 3h, 8 for 3h) x 16, 0 for 1h, (1 for 5m, 1.4 for 5m) x 30"}
    b: {cpu: 0.01}
  expect: []
- name: a level that it often holds is work
  step: 5m
  after: 4d1h
  sessions: {api: {cpu: "(0 for 2h, 1 for 1h, 8 for 3h) x 16, 0 for 1h, 1 for 3h"}, b: {cpu: 0.01}}
  expect: []
