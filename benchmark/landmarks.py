"""Run in MediaPipe's own environment: how long it takes to find a hand's landmarks in each of some scans."""

import json
import sys
import time

import mediapipe  # type: ignore[import-not-found]
import numpy as np

WARM_UP = 10

scans = list(np.load(sys.argv[1]).values())
with mediapipe.solutions.hands.Hands(static_image_mode=True, max_num_hands=1) as detector:
    results = []
    for scan in scans[:WARM_UP] + scans:
        started = time.perf_counter()
        found = detector.process(scan).multi_hand_landmarks
        results.append((time.perf_counter() - started, bool(found)))
json.dump(results[-len(scans) :], sys.stdout)
