"""One pass of the network: masks and features."""
