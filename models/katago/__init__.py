"""KataGo's and KataHex's networks."""
