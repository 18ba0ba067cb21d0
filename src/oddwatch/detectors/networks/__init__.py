"""CR-AE, Memory AE and their hybrid. The only package that imports PyTorch."""
