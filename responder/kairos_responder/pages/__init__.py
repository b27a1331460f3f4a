"""The pages: Jinja templates, one style sheet and two small scripts, with no build step."""
