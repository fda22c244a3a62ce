"""What an operator looks at: a cell's reports over time, with the detector's view of them, at a screen's resolution."""
