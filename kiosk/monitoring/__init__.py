"""What a site's own monitoring can see of a door. Nothing here can open it."""
