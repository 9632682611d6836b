"""How well the correction works, measured by simulating association studies on haplotypes."""
