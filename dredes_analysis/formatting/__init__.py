"""Tables and text as they are printed: for a terminal, a spreadsheet or LaTeX."""
