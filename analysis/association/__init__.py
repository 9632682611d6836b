"""Association results and their calibration."""
