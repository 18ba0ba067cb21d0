"""One file or folder of pictures as timestamped frames, and video back out."""
