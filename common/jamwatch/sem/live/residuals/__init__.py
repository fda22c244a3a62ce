"""Stage 2: what each UE has learnt, and the loss in dB that signal power and load do not explain."""
