"""What Kairos knows of each agent tool: a folder per tool, a file per job."""
