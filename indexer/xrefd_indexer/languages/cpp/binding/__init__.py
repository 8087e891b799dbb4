"""From occurrences to symbols, by the rules of C and C++."""
