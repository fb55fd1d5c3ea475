"""Outside programs as players and teachers, in each protocol that we speak."""
