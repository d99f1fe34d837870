"""All that the door has to do with the store: who may enter, and where its events go."""
