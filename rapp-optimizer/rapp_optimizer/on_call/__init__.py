"""For the people on call: names of cells, silences, test pages, and notices of a lost xApp."""
