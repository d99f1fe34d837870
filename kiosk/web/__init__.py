"""The two web faces: the door screen and the desk."""
