"""What a planner needs: gripper paths that move a part, and the parts as obstacles."""
