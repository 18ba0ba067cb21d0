"""Every feature through every interface, against decoding alone and against DVR-Scan."""
