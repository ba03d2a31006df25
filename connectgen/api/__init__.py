"""The Python face of connectgen. It runs the commands' own jobs, on threads.

The public functions are in games.py, reports.py, rows.py, analysis.py, sequences.py, networks.py
and tasks.py. Each names all its options in its signature, with the types of types.py. `@checked`
holds a call to that signature, and arguments.py turns the values into what the jobs take.

completions.py has the rule by which a language model's answer is read.
"""
