"""Many fits of one model, and calibration."""
