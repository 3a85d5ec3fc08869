"""The networks, in torch. Running a trained model needs none of this."""
