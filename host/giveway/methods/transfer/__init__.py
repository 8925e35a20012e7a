"""Transfer (thesis chapter 7): what robots learned about each other, used on another floor.

An earlier run's augmented states become `samples` around the robot. `rules` or a `network`
generalise them into `hazards`, from which the analyst makes entries wherever robots meet.
"""
