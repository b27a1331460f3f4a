- name: nine quiet minutes are no recovery
  sessions: {api: {disk: "0 for 4h, 4MB for 10m, 0 for 9m, 4MB for 1m, 0 for 9m"}}
  expect: [4h9m alert+ask api above_usual]
- name: ten are
  sessions: {api: {disk: "0 for 4h, 4MB for 10m, 0 for 10m"}}
  expect: [4h9m alert+ask api above_usual, 4h20m resolved api above_usual]
- name: only just below the threshold is not clearly below
  sessions: {api: {disk: "0 for 4h, 4MB for 10m, 2.7MB for 15m"}}
  expect: [4h9m alert+ask api above_usual]
- name: under four fifths of it is
  sessions: {api: {disk: "0 for 4h, 4MB for 10m, 2.6MB for 15m"}}
  expect: [4h9m alert+ask api above_usual, 4h20m resolved api above_usual]
- name: a usual that has risen to meet the fault is no recovery
  step: 5m
  sessions: {api: {disk: "0 for 4h, 4MB for 9d"}}
  expect: [4h10m alert+ask api above_usual]
- name: what the hour and the day still hold does not fire again
  sessions: {api: {disk: "0 for 4h, 100MB for 20m, 0 for 15m, 1MB for 7h"}}
  expect: [4h1m alert+ask api above_usual, 4h30m resolved api above_usual]
- name: a gap is no recovery, and no timer runs out in it
  sessions: {api: {disk: "0 for 4h, 4MB for 10m, 0 for 2m, gap for 9h, 0 for 8m"}}
  expect: [4h9m alert+ask api above_usual, 13h20m resolved api above_usual]
- name: a figure that is unknown is no recovery
  sessions: {api: {disk: "0 for 4h, 4MB for 10m, gap for 1h", cpu: 0.1}}
  expect: [4h9m alert+ask api above_usual]
- name: a gap is not low use that makes the usual look high
  sessions: {api: {disk: "1.5MB for 4h, gap for 2h, 4MB for 10m"}}
  expect: []
- name: rows five seconds apart give what rows a minute apart give
  step: 5s
  sessions: {api: {disk: "0 for 4h, 4MB for 10m, 0 for 10m"}}
  expect: [4h9m alert+ask api above_usual, 4h20m resolved api above_usual]
