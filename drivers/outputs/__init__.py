"""What releases the lock: relay boards, or an access panel."""
