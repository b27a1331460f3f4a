"""`kairos demo`: the real parts, a scratch home and a scripted stand-in for an agent."""
