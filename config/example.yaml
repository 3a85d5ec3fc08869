# For params_file:=. docs/node.md lists every parameter.
/**:
  ros__parameters:
    max_rate_hz: 2.0
    up: top
    # fixed_frame: odom
