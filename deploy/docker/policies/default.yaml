# Everyone whom no other file matches: log what would change, and change nothing.
team: default
mode: observe
