import time


def wait_for(find, what="the condition", seconds=60):
    """Returns the first true value of `find()`. The limit is generous: it is no speed test."""
    deadline = time.monotonic() + seconds
    pause = 0.02
    while not (found := find()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause)
        pause = min(0.3, pause * 1.5)
    return found
