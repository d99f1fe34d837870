"""Where the hand lies: from pixels to a mask, its outline, and the skeleton that fits it."""
