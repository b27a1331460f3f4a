"""The responder: takes alerts in, asks sessions, tells the human and runs workflows."""
