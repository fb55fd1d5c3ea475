"""Back ends: each runs any network from its description of layers."""
