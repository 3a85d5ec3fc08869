"""Declines rclpy's default handlers of QoS events.

The executor goes through all of them in Python for each picture. They only warn of a mismatch,
which the node explains itself for its inputs, and of which a subscriber to its outputs is told.
"""

try:
    from rclpy.event_handler import PublisherEventCallbacks, SubscriptionEventCallbacks
except ImportError:  # Humble
    from rclpy.qos_event import PublisherEventCallbacks, SubscriptionEventCallbacks

NO_PUBLISHER_EVENTS = PublisherEventCallbacks(use_default_callbacks=False)
NO_SUBSCRIPTION_EVENTS = SubscriptionEventCallbacks(use_default_callbacks=False)
