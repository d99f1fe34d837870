from hypothesis import settings

from kiosk.recognition.placement import use_one_thread

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
use_one_thread()
