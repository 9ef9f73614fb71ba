"""Mel-cepstral distortion and log-F0 RMSE, by the recipe that the CDE paper takes from ESPnet."""
