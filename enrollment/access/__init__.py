"""Who may enter where and when: groups, schedules, the lockdown and the clock."""
