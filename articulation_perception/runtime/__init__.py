"""Back ends that run an exported model."""
