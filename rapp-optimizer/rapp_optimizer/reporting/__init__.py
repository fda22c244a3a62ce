"""The report on a period: its figures, and those as a page or a spreadsheet."""
