"""The papers' methods and experiments, beside the door's own matcher. The door never imports this."""
