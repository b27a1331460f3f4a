"""Running the parts: gunicorn outside, and their wiring inside its one worker."""
