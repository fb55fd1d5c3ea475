"""What the Universal Chess and Shogi Interfaces, UCI and USI, have in common."""
