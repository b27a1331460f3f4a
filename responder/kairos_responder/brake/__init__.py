"""The brake: with `brake: pause`, pauses the processes that are proven to cause a runaway."""
