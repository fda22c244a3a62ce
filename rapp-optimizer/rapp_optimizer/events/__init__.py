"""Events: the incidents and suspect spells that one jammer caused, what it looked like, and where to look for it."""
