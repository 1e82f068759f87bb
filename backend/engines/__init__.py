"""What runs a network: the choice of device, and OpenVINO's graphs for the CPU."""
