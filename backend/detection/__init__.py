"""From a scene to aircraft: the sweep, the engines that run the networks, and the merge."""
