"""Who owns which process, and what each session and the machine use."""
