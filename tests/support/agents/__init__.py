"""The real, pinned agent CLIs, each in a throwaway HOME and talking to a mock model.

    with MockModel() as model:
        terminal = Codex(kairos, model).start("api")
        terminal.run("sleep 5")

Everything that they start ends with the `kairos` fixture.
"""
