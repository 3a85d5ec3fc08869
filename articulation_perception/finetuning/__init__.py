"""Teaches a trained model the furniture in a few labelled pictures."""
