"""The capture loop, access policy, enrolling and refitting. Publishes events; knows no face."""
